"""Two teams on a server of their own, and one real thing of every kind for the first."""

import itertools
import json
import threading
from contextlib import ExitStack, contextmanager
from functools import cache, cached_property
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

from tests.accounts.provider import CLIENT_ID, run_provider
from tests.guards import remote_calls
from tests.guards.sandbox import sandboxed
from tests.support.control import GUARDED, request_tool, start_loop
from tests.support.models import StandIn, ends
from tests.support.remote import issue_login_link
from tests.support.services import eventually
from tests.support.teams import MEMBERS

OURS = "heliotrope"  # in all that the first team stores
PRIVATE = f"{OURS}-private"  # in what an agent with no part in it may not read
HUMANS = {"viewer": "viewer", "operator": "operator", "admin": "owner"}
MEMBER_BY_ROLE = HUMANS | {"owner": "backend", "bystander": "tester", "system": "ci"}
METRICS_TOKEN = "m" * 32
CSRF = "c" * 32
_TRANSCRIPT = [{"name": name, "role": "user", "content": OURS} for name in ("planner", "coder")]
_STUDY = {"goal": "Wait", "agents": 2, "speeches": 2, "generations": 12, "repeats": 1}
_STUDY["conditions"] = {"heirs": {"excerpts": {"speakers": 1}}, "control": {"excerpts": "none"}}
_PATIENT = {"messages_per_minute": 10**9, "overdue_after": "1d", "lost_after": "1d"}
_numbers = itertools.count(1)


class _Sink(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()

    def log_message(self, *arguments):
        pass


@contextmanager
def open_world(new_server, *, with_model=True):
    with ExitStack() as stack:
        sink = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), _Sink))
        threading.Thread(target=sink.serve_forever, daemon=True).start()
        stack.callback(sink.shutdown)
        sink_url = f"json://127.0.0.1:{sink.server_port}/receiver-secret"

        over = threading.Event()

        def script(asked):
            """A run lasts as long as the tests do, unless its goal says otherwise."""
            if "End at once" not in asked.everything:
                over.wait()
            return ends()

        model = stack.enter_context(StandIn(script)) if with_model else None
        stack.callback(over.set)
        provider = stack.enter_context(run_provider())
        server = new_server(
            stack,
            FIVEWIRE_PRIVATE_RECEIVERS="on",
            FIVEWIRE_METRICS_TOKEN=METRICS_TOKEN,
            FIVEWIRE_OIDC_ISSUER=provider.issuer,
            FIVEWIRE_OIDC_CLIENT_ID=CLIENT_ID,
        )
        server.environment["FIVEWIRE_PUBLIC_URL"] = server.url
        sandboxed(server, sink_url, provider.issuer, model=model, megabytes=4096).start()
        http = stack.enter_context(httpx.HTTPTransport(trust_env=False))
        yield World(server, http, sink_url)


class TwoTeams:
    def __init__(self, server, transport, sink):
        self.server, self._transport, self._sink = server, transport, sink
        self.ours = server.new_team(about=OURS, limits=_PATIENT, **GUARDED)
        self.theirs = server.new_team(limits=_PATIENT)
        self.lasting = cache(lambda word: getattr(self, word)())
        self.secrets = {"receiver-secret", *self.ours.tokens.values()}
        # Each log counts from 1, so ours gets a start that keeps its numbers unknown to theirs.
        notes = [{"to": "lead", "kind": "info", "body": f"{PRIVATE} note"}] * 500
        self.api("owner", "/messages/batch", messages=notes)

    def api(self, member, path, /, **body):
        response = self.ours.post(member, path, body)
        assert response.is_success, response.text
        return response.json()

    def visitor(self, token=None):
        """A client that has loaded a page, and so passes the check against cross-site posts."""
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        client = httpx.Client(
            base_url=self.server.url, transport=self._transport, headers=headers, timeout=60
        )
        client.cookies.set("csrftoken", CSRF, "127.0.0.1")
        return client

    def signed_in(self, member, *teams):
        client = self.visitor()
        for team in teams:
            assert client.get(self.server.run(issue_login_link, team, member)).status_code == 302
        return client


class World(TwoTeams):
    """Each method gives the `$word` of its name. What is an agent's belongs to `backend`."""

    # Words that name nothing of ours, so that the other team could use them at home.
    ANY_TEAMS = {"team", "imported", "name", "to", "kind", "sink", "password", "transcript"}
    ANY_TEAMS |= {"study_file", "next_pilot"}

    def team(self):
        return self.ours.name

    def name(self):
        return f"n{next(_numbers)}"

    def sink(self):
        return self._sink

    def password(self):
        return "eleven grey herons wait"

    def transcript(self):
        return json.dumps(json.dumps(_TRANSCRIPT))

    def imported(self):
        return self._imported

    @cached_property
    def _imported(self):
        self.server.run(remote_calls.import_team, name := f"z{self.name()}", _TRANSCRIPT)
        self.server.run(
            remote_calls.add_members, name, {each: MEMBERS[each] for each in ("operator", "viewer")}
        )
        return name

    def team_file(self):
        return json.dumps(self.ours.get("owner", "/team/file").json()["yaml"])

    def person(self):
        member = {"type": "human", "role": "viewer", "about": OURS}
        self.server.run(remote_calls.add_members, self.ours.name, {(name := self.name()): member})
        return name

    def person_with_password(self):
        client = self.signed_in(name := self.person(), self.ours.name)
        form = dict.fromkeys(("new", "again"), self.password())
        form["csrfmiddlewaretoken"] = client.cookies["csrftoken"]
        assert client.post(f"/teams/{self.ours.name}/account/", data=form).status_code == 302
        return name

    def link(self):
        return self.server.run(issue_login_link, self.ours.name, self.person()).rpartition("/")[2]

    def token(self):
        return self.api("owner", "/tokens", member="lead", label=OURS)["id"]

    def message(self):
        return self.api("lead", "/messages", to="backend", kind="info", body=PRIVATE)["seq"]

    def correction(self):
        return self.api("owner", "/messages", to="backend", kind="correction", body=PRIVATE)["seq"]

    def dead_message(self):
        self.server.run(remote_calls.dead_letter, self.ours.name, "backend", seq := self.message())
        return seq

    def need(self):
        self.api("backend", "/messages", to="operator", kind="question", body=PRIVATE)
        return self.server.run(remote_calls.newest_need, self.ours.name)

    def case(self):
        return self.ours.send("backend", "frontend", "instruction", PRIVATE).json()["seq"]

    def action(self):
        for _ in range(5):  # more calls than the other team's agent makes
            self.api("backend", "/gate", tool="Read", input={"file": PRIVATE})
        return self.ours.get("owner", "/members/backend/activity").json()["activity"][0]["id"]

    def approval(self):
        return request_tool(self.ours, f"{PRIVATE} {self.name()}")["approval"]

    def loop(self):
        for member in ("backend", "frontend"):
            self.ours.ack(member, *(each["seq"] for each in self.ours.inbox(member, limit=1000)))
        start_loop(self.ours, PRIVATE)
        return self.ours.get("owner", "/loops").json()["loops"][0]["id"]

    def lease(self):
        return self.api("backend", "/leases", names=[self.name()], note=OURS)["leases"][0]["id"]

    def work(self, holder="backend"):
        return self.api(holder, "/work", title=OURS)["id"]

    def offer_made(self, holder="backend", to="frontend"):
        self.api(holder, f"/work/{(work := self.work(holder))}/handoff", to=to, state=PRIVATE)
        return work

    def offer_received(self):
        return self.offer_made("frontend", "backend")

    def alert(self):
        # A sender's alerts are paced, and one that is held back has no incident yet.
        self.api("ci", "/alerts?to=backend", type=self.name(), title=PRIVATE, severity="critical")
        return self.ours.get("owner", "/alerts", limit=1).json()["alerts"][0]["id"]

    def incident(self):
        return self.ours.get("owner", f"/alerts/{self.alert()}").json()["incident"]

    def silence(self):
        return self.api("owner", "/silences", match={"type": OURS}, duration="1h")["id"]

    def webhook(self):
        return self._new_webhook()["name"]

    def hook(self):
        return self.lasting_webhook["path"].rpartition("/")[2]

    @cached_property
    def lasting_webhook(self):
        return self._new_webhook()

    def _new_webhook(self):
        hook = self.api("owner", "/webhooks", name=self.name(), kind="alertmanager", to="backend")
        self.secrets.add(hook["secret"])
        return hook

    def receiver(self):
        name = self.name()
        self.api("owner", "/receivers", name=name, url=self._sink, escalations_only=True)
        return name

    def run(self, goal="Wait"):
        goal = f"{goal}, {PRIVATE}"
        return self.api("owner", "/runs", goal=goal, pattern="roundtable", agents=2)["id"]

    def paused_run(self):
        return self.api("owner", f"/runs/{self.run()}/pause")["id"]

    def ended_run(self):
        path = f"/runs/{(run := self.run('End at once'))}"
        eventually(lambda: self.ours.get("owner", path).json()["status"] == "ended", timeout=60)
        return run

    def invitee(self):
        return self.api("owner", "/invitations", name=self.name())["name"]

    def invitation(self):
        return self.api("owner", "/invitations", name=self.name())["url"].split("/")[-2]

    def next_pilot(self):
        """A name to start one under. A team runs one at a time."""
        for newest in self.ours.get("owner", "/pilots").json()["pilots"][:1]:
            self.ours.post("owner", f"/pilots/{newest['id']}/stop")
        return self.name()

    def pilot(self):
        return self.api("owner", "/pilots", name=f"{OURS}-{self.next_pilot()}")["id"]

    def ended_pilot(self):
        return self.api("owner", f"/pilots/{self.pilot()}/stop")["id"]

    def study_file(self, name="lighthouse"):
        return json.dumps(json.dumps(_STUDY | {"study": name}))

    def study(self):
        return self.api("owner", "/studies", file=json.loads(self.study_file(OURS)))["id"]

    def judgment(self):
        return self.api("owner", "/judgments", name=f"{OURS} {self.name()}", period="1d")["id"]
