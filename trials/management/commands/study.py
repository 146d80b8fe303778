import sys
from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from channels_core.log.transaction import write_as
from channels_core.management.base import read_file
from channels_core.teams.roster import Actor, Roster, current_roster, find_team, server_actor
from channels_core.vocabulary import Role
from trials.management.base import VerdictCommand, to_json
from trials.models import Study
from trials.schemas.studies import StudyEstimate, StudyReport
from trials.selectors.studies import find_study
from trials.selectors.study_estimates import estimate_study
from trials.selectors.study_reports import judge_study
from trials.services.studies import start_study
from trials.studies.plan import build_plan
from trials.studies.studyfile import MAX_BYTES, read_study

_MAX_REASONS = 3


class Command(VerdictCommand):
    help = "Estimate or start a study, or give its verdict: 0 met, 1 not met, 3 withheld."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        estimate = actions.add_parser("estimate", help="check a file, and say what it will cost")
        start = actions.add_parser("start", help="register a study, for the server to run")
        judge = actions.add_parser("verdict", help="judge a study")
        for action in (estimate, start, judge):
            action.add_argument("team")
        for action in (estimate, start):
            action.add_argument("file", type=Path)
        for action in (estimate, judge):
            action.add_argument("--json", action="store_true")
        start.add_argument("--as", required=True, metavar="HUMAN", help="who sets the goal")
        start.add_argument("--yes", action="store_true", help="do not ask after the estimate")
        judge.add_argument("id", type=int)
        judge.add_argument("--partial", action="store_true", help="stop before the first fault")

    def handle(self, *args: Any, **options: Any) -> None:
        roster = current_roster(find_team(options["team"]).pk)
        if options["action"] == "verdict":
            study = find_study(roster, server_actor(roster.team_id), options["id"])
            report = judge_study(study, partial=options["partial"])
            self.stdout.write(to_json(report) if options["json"] else _format_report(study, report))
            sys.exit(report.outcome.exit_status)
        plan = build_plan(read_study(read_file(options["file"], MAX_BYTES)))
        cost = estimate_study(roster, plan)
        if options["action"] == "estimate":
            self.stdout.write(to_json(cost) if options["json"] else _format_estimate(cost))
            return
        actor = _starter(roster, options["as"])
        self.stderr.write(_format_estimate(cost), style_func=str)
        if not options["yes"]:
            self.stderr.write("Start it? [y/N] ", style_func=str, ending="")
            self.stderr.flush()
            if sys.stdin.readline().strip().lower() not in ("y", "yes"):
                raise CommandError("Nothing was started. Answer y, or give --yes.")
        study = write_as(actor, start_study, plan)
        self.stdout.write(str(study.seq))


def _starter(roster: Roster, name: str) -> Actor:
    roster.member(name)
    roster.admit(actor := Actor(roster.team_id, name), Role.OPERATOR)
    return actor


def _format_estimate(cost: StudyEstimate) -> str:
    money = "The file gives no prices."
    if cost.money is not None:
        money = f"About {cost.money:,.2f} at the file's prices."
    lines = [
        f"{cost.name}: {cost.generations:,} generations, {cost.calls:,} model calls.",
        f"About {cost.input_tokens:,} tokens in and {cost.output_tokens:,} out, if a "
        f"speech has {cost.assumes['speech_characters']:,} characters. {money}",
    ]
    return "\n".join(lines + [f"Note: {warning}" for warning in cost.warnings])


def _format_report(study: Study, report: StudyReport) -> str:
    lines = [
        f"{study.name}: {report.outcome}{' (partial)' * report.partial}; "
        f"without copied text: {report.outcome_without_copies}",
        *report.remarks,
    ]
    for condition in report.conditions:
        lines.append(
            f"{condition.name}{' (the control)' * condition.is_control}: {condition.outcome}"
        )
        if condition.like_control:
            lines.append(f"  Not told from the control by: {', '.join(condition.like_control)}")
        for repeat in condition.repeats:
            verdict = repeat.verdict
            missed = ", ".join(found.criterion for found in verdict.findings if not found.met)
            why = " ".join(verdict.reasons[:_MAX_REASONS]) or (missed and f"Missed: {missed}.")
            judged = f"{verdict.judged} of {verdict.rounds} generations"
            lines.append(f"  {repeat.name}: {verdict.outcome}, on {judged}. {why}".rstrip())
    return "\n".join(lines)
