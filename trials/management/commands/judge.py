import sys
from datetime import datetime
from typing import Any

from django.core.management import CommandParser

from channels_core.errors import Invalid
from channels_core.log.transaction import write_as
from channels_core.teams.roster import Actor, find_team, server_actor
from channels_core.validation import parse
from trials.judge.results import JudgeReport
from trials.management.base import VerdictCommand, to_json
from trials.schemas.judgments import HistoryRange, NewJudgment
from trials.selectors import judgments
from trials.services import registrations

_MAX_SHOWN = 10


def timestamp(text: str) -> int:
    return int(datetime.fromisoformat(text).timestamp() * 1000)


class Command(VerdictCommand):
    help = (
        "Judge what a team's agents pass on. Exits with 0 if the criteria are met, 1 if they are "
        "not, 3 if the verdict is withheld, and 2 on an error."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("team")
        which = parser.add_mutually_exclusive_group()
        which.add_argument("--register", metavar="NAME", help="seal criteria for periods from now")
        which.add_argument("--judgment", metavar="ID", type=int, help="judge registered periods")
        parser.add_argument("--periods", type=int, help="how many; 20 by default")
        parser.add_argument("--period", help="such as 1d; by default, equal shares of the messages")
        parser.add_argument("--since", type=timestamp, help="such as 2026-03-01, in UTC by default")
        parser.add_argument("--until", type=timestamp)
        parser.add_argument(
            "--against", action="append", metavar="TEAM", help="an independent team"
        )
        parser.add_argument(
            "--partial", action="store_true", default=None, help="stop at the first faulty period"
        )
        parser.add_argument("--json", action="store_true", help="print the whole report")

    def handle(self, *args: Any, **options: Any) -> None:
        actor = _server_in(options["team"])
        against = [_server_in(name) for name in options["against"] or ()]
        keys = ("periods", "period", "since", "until", "partial")
        given = {key: options[key] for key in keys if options[key] is not None}
        if options["register"] is not None:
            new = parse(NewJudgment, given | {"name": options["register"]})
            sealed = write_as(actor, registrations.register_judgment, new, against)
            judgment = judgments.describe_judgment(sealed)
            self.stdout.write(to_json(judgment if options["json"] else judgment.id))
            return
        if options["judgment"] is None:
            report = judgments.explore_history(actor, parse(HistoryRange, given), against)
        elif against or given.keys() - {"partial"}:
            raise Invalid("A registered judgment is sealed, so only --partial can be added.")
        else:
            sealed = judgments.find_judgment(actor, options["judgment"])
            report = judgments.judge_registered(sealed, partial="partial" in given)
            if sealed.replaces and not options["json"]:
                self.stdout.write(f"This replaces the registration in entry {sealed.replaces}.")
        whole = to_json(report, ensure_ascii=False)
        self.stdout.write(whole if options["json"] else "\n".join(_format_report(report)))
        sys.exit(report.outcome.exit_status)


def _server_in(team: str) -> Actor:
    return server_actor(find_team(team).pk)


def _spaced(name: str) -> str:
    return name.replace("_", " ")


def _format_report(report: JudgeReport) -> list[str]:
    [history] = report.conditions[0].repeats
    verdict, end = history.verdict, history.curve[-1]
    lines = [f"Verdict: {_spaced(verdict.outcome)}"]
    if verdict.partial:
        lines.append(f"Partial: only the first {verdict.judged} of {verdict.rounds} periods.")
    lines += [f"  {reason}" for reason in verdict.reasons[:_MAX_SHOWN]]
    if len(verdict.reasons) > _MAX_SHOWN:
        lines.append(f"  Further reasons: {len(verdict.reasons) - _MAX_SHOWN}")
    lines.append(
        f"Traditions: {end.traditions}; in the shuffles, {end.null_low} to {end.null_high}"
    )
    for found in verdict.findings:
        value = "not measured" if found.value is None else f"{round(found.value, 2):g}"
        wanted = " and ".join(f"{_spaced(key)} {limit:g}" for key, limit in found.threshold.items())
        lines.append(f"  {found.criterion:<13}{value:>13}   needs {wanted}")
    if not history.compared_with:
        lines.append("No independent team with enough text (--against): a term may be mere habit.")
    lines.append(
        f"Copied verbatim: {history.verbatim_share or 0:.0%}; "
        f"without it: {_spaced(history.without_copies.outcome)}"
    )
    return lines + [
        f"  {each.term}: first said by {each.first.speaker} in period {each.first.generation} "
        f"(entry {each.first.seq}); channels: {', '.join(s.channel for s in each.channels)}"
        for each in history.traditions[:_MAX_SHOWN]
    ]
