import sys
from typing import Any

from django.core.management import CommandParser

from channels_core.errors import Invalid
from channels_core.log.transaction import open_log, write_as
from channels_core.teams.roster import Roster, current_roster, find_team, server_actor
from channels_core.text import quoted
from channels_core.validation import parse
from trials.management.base import VerdictCommand
from trials.pilots.measures import MEASURES
from trials.reports.files import FORMATS, measurement_row, verdict_headline
from trials.reports.retrospective import format_threshold, format_utc, fresh_retrospective
from trials.schemas.pilots import DEFAULT_NAME, DEFAULT_PERIOD, NewPilot, Pilot
from trials.selectors.pilots import find_pilot
from trials.services.pilots import judge_pilot, start_pilot, stop_pilot


class Command(VerdictCommand):
    help = "Run a pilot. `verdict` exits with 0 if met, 1 if not met, 2 on an error, 3 if withheld."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        start = actions.add_parser("start", help="seal the criteria and start the period")
        stop = actions.add_parser("stop", help="end it early")
        verdict = actions.add_parser("verdict", help="judge it, and exit with the outcome")
        report = actions.add_parser("report", help="print the retrospective")
        for action in (start, stop, verdict, report):
            action.add_argument("team")
        start.add_argument("--name", default=DEFAULT_NAME, help="%(default)s by default")
        start.add_argument("--period", default=DEFAULT_PERIOD, help="%(default)s by default")
        start.add_argument("--mode", help="observe or enforce, for the period only")
        start.add_argument("--rounds", type=int, help="equal parts, each of which needs traffic")
        start.add_argument(
            "--criterion",
            action="append",
            metavar="NAME=LIMIT",
            help=f"instead of the usual ones; any of {', '.join(MEASURES)}",
        )
        start.add_argument("--no-wording", action="store_true", help="leave screening's flags out")
        start.add_argument("--replace", action="store_true", help="end a running one of this name")
        for action in (verdict, report):
            action.add_argument("--id", type=int, help="by default the newest")
            action.add_argument(
                "--partial", action="store_true", help="only the rounds before the first fault"
            )
        report.add_argument("--format", choices=FORMATS, default="md")

    def handle(self, *args: Any, **options: Any) -> None:
        roster = current_roster(find_team(options["team"]).pk)
        actor = server_actor(roster.team_id)
        if options["action"] == "start":
            self._start(roster, **options)
            return
        pilot = find_pilot(roster, actor, options.get("id"))
        if options["action"] == "stop":
            with open_log(roster.team_id) as log:
                stop_pilot(log, actor, pilot.id)
            self.stdout.write(f"Stopped {pilot.name}. The team is in {log.roster.spec.mode} mode.")
        elif options["action"] == "report":
            write, _ = FORMATS[options["format"]]
            self.stdout.write(write(fresh_retrospective(roster, pilot, partial=options["partial"])))
        else:
            self._verdict(pilot, options["partial"])

    def _start(self, roster: Roster, **options: Any) -> None:
        given = {key: options[key] for key in ("name", "period", "mode", "rounds", "replace")}
        if options["criterion"]:
            given["criteria"] = _limits(options["criterion"])
        new = parse(NewPilot, given | {"wording": not options["no_wording"]})
        pilot = write_as(server_actor(roster.team_id), start_pilot, new)
        terms, until = pilot.terms, format_utc(pilot.until)
        self.stdout.write(f"Pilot {pilot.id}, {pilot.name}, runs in {terms.mode} mode to {until}.")
        self.stdout.write(f"Afterwards the team will be in {terms.mode_before} mode.")
        self._say_if_replacing(pilot)
        self.stdout.write(f"  Rounds, each of which needs traffic: {terms.rounds}")
        for name, threshold in pilot.registration.criteria.items():
            self.stdout.write(f"  {MEASURES[name].title}: {format_threshold(threshold)}")

    def _verdict(self, pilot: Pilot, partial: bool) -> None:
        judged = judge_pilot(pilot, partial=partial)
        self.stdout.write(f"Pilot {pilot.id}, {pilot.name}: {verdict_headline(judged.verdict)}")
        self._say_if_replacing(pilot)
        for reason in judged.verdict.reasons:
            self.stdout.write(reason)
        for measurement in judged.measurements:
            title, value, limit, result = measurement_row(measurement, judged.verdict)
            self.stdout.write(f"  {result:8}{title}: {value} ({limit})")
        if status := judged.verdict.outcome.exit_status:
            sys.exit(status)

    def _say_if_replacing(self, pilot: Pilot) -> None:
        if earlier := pilot.registration.replaces:
            self.stdout.write(f"This replaces an earlier registration, entry {earlier}.")


def _limits(pairs: list[str]) -> dict[str, str]:
    limits: dict[str, str] = {}
    for name, equals, limit in (pair.partition("=") for pair in pairs):
        if not equals or name in limits:
            raise Invalid(f"--criterion: give {quoted(name)} once, as NAME=LIMIT.")
        limits[name] = limit
    return limits
