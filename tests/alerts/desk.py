"""The cast with a virtual clock."""

import json

from alerts.schemas import AlertQuery, NotificationQuery, UploadQuery
from alerts.selectors import list_alerts, list_notifications
from alerts.services.uploads import raise_alerts
from channels_core import clock, needs
from channels_core.jobs.queue import list_due_jobs
from tests.support.jobs import run_due
from tests.support.teams import LocalTeam


def failure(title="main is red", **fields):
    return {"type": "build.failed", "title": title, **fields}


def lint(number, **fields):
    return {"type": "lint.warning", "title": f"line {number} is too long", **fields}


def ruff(count, start=0):
    return [
        {
            "code": f"E50{n % 3}",
            "message": f"finding {n}",
            "filename": f"/repo/{'web' if n % 2 else 'api'}/m{n % 7}.py",
            "location": {"row": n + 1, "column": 1},
        }
        for n in range(start, start + count)
    ]


def github_run(conclusion, run, branch="main", commit=None):
    return {
        "action": "completed",
        "repository": {"full_name": "acme/shop"},
        "workflow_run": {
            "id": run,
            "workflow_id": 7,
            "name": "CI",
            "run_number": run,
            "run_attempt": 1,
            "status": "completed",
            "conclusion": conclusion,
            "head_branch": branch,
            "head_sha": commit or f"c{run}",
        },
    }


class Desk(LocalTeam):
    def __init__(self, traveller, team="shop"):
        super().__init__(team)
        self.traveller = traveller

    def configure(self, **section):
        self.apply(alerts=section)

    def post(self, body, **query):
        return self.do("ci", raise_alerts, json.dumps(body).encode(), UploadQuery(**query))

    def wait(self, *, minutes=0, seconds=0):
        """Let time pass, stopping wherever a job is due."""
        end = clock.now() + minutes * clock.MINUTE + seconds * clock.SECOND
        while True:
            run_due()
            if clock.now() >= end:
                return
            due = min((job.due_at for job in list_due_jobs(end)), default=end)
            self.traveller.move_to(clock.as_datetime(due))

    def read(self, reader, *query, member="viewer"):
        return reader(self.roster, self.actor(member), *query)

    def notifications(self):
        return self.read(
            list_notifications,
            NotificationQuery(after=0, limit=1000),
        )

    def notified(self):
        return [(found["delivery"], found["count"]) for found in self.notifications()]

    def reasons(self):
        return [found["reason"] for found in self.notifications()]

    def alerts(self, member="viewer", **query):
        return self.read(list_alerts, AlertQuery(**query), member=member)

    def firing(self):
        return sorted(alert["title"] for alert in self.alerts(status="firing"))

    def bodies(self, member):
        return [message["body"] for message in self.inbox(member, limit=100, peek=True)]

    def needs(self):
        return [need.reason for need in needs.open_needs(self.team.pk)]
