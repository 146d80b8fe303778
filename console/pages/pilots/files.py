"""The retrospective as a file that stands alone."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from django.contrib.staticfiles import finders
from django.template.defaultfilters import floatformat
from django.template.loader import render_to_string

from channels_core import clock
from console.live.regions import Context
from console.pages.pilots.retrospective import limit_of
from trials.pilots.judging import Figure
from trials.verdicts.deciding import Outcome, Verdict

_STYLES = ("tokens", "base", "surfaces", "pilots")
# Whatever could start markup, a table cell or a bare link.
_MARKUP = re.compile(r"[\\`*_\[\]<>&#|~!@$]|(?<=www)\.|:(?=//)", re.IGNORECASE)


def as_html(report: Context) -> str:
    sheets = (Path(str(finders.find(f"css/{name}.css"))).read_text("utf-8") for name in _STYLES)
    return render_to_string("pilots/file.html", report | {"styles": "".join(sheets)})


def as_markdown(report: Context) -> str:
    parts = (_verdict, _terms, _team, _examples, _suggestions, _seal)
    return "\n\n".join(block for part in parts for block in part(report)) + "\n"


FORMATS = {"md": (as_markdown, "text/markdown"), "html": (as_html, "text/html")}


def headline(verdict: Verdict) -> str:
    outcome = verdict.outcome.replace("_", " ")
    if verdict.partial:
        return f"{outcome} (PARTIAL: the first {verdict.judged} of {verdict.rounds} rounds)"
    return outcome


def figure_row(figure: Figure, verdict: Verdict) -> list[str]:
    if figure.value is None:
        return [figure.title, "–", limit_of(figure.threshold), "no data"]
    results = ("outside", "within") if verdict.outcome is Outcome.WITHHELD else ("missed", "met")
    value = floatformat(figure.value, "-2g")
    return [figure.title, value, limit_of(figure.threshold), results[figure.met]]


def _text(value: object) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(str(value).split()))


def _fenced(text: str, language: str = "text") -> str:
    """Nothing within a fence is markup, and only a longer run of backticks could close it."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    printable = re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text.replace("\r\n", "\n"))
    return f"{fence}{language}\n{printable}\n{fence}"


def _table(heading: list[str], rows: Iterable[Iterable[object]]) -> str:
    cells = [heading, ["---"] * len(heading), *(list(map(_text, row)) for row in rows)]
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)


def _list(items: Iterable[str]) -> str:
    return "\n".join(f"- {_text(item)}" for item in items)


def _time(at: int) -> str:
    return f"{clock.as_datetime(at):%Y-%m-%d %H:%M} UTC"


def _verdict(report: Context) -> Iterator[str]:
    pilot, verdict = report["pilot"], report["verdict"]
    yield f"# Pilot {_text(pilot.name)} of {_text(report['team'])}"
    yield f"**Verdict: {headline(verdict)}**"
    if verdict.reasons:
        yield "The data cannot bear a verdict, so the figures below decide nothing."
        yield _list(verdict.reasons)
    if replaced := pilot.registration.replaces:
        yield f"**This replaces an earlier registration**, entry {replaced} of the log."
    if report["differences"]:
        yield _table(["Changed", "Before", "Now"], report["differences"])
    rows = ([*figure_row(figure, verdict), figure.remark] for figure in report["findings"])
    yield _table(["Criterion", "Measured", "Threshold", "Result", "Notes"], rows)


def _terms(report: Context) -> Iterator[str]:
    pilot = report["pilot"]
    yield "## Rounds"
    yield (
        f"Started by {_text(pilot.registration.author)} for {report['period']}, "
        f"in {pilot.terms.mode} mode. "
        + ("Wording flags count." if report["counts_flags"] else "Wording flags do not count.")
    )
    rows = (
        (each.name, _time(since), _time(until), f"{each.texts:,}", each.fault or "Sound")
        for since, until, each in report["stretches"]
    )
    yield _table(["Round", "From", "To", "Messages", "State"], rows)
    if edits := report["edits"]:
        yield f"Edits of the team during the pilot: {len(edits):,}."
        yield _list(f"Entry {edit.seq}, by {edit.author}: {edit.what}" for edit in edits[:20])


def _team(report: Context) -> Iterator[str]:
    yield "## Relationship map"
    yield "\n".join(
        f"{'  ' * node.level}- **{_text(node.name)}** "
        + (
            "(human)"
            if node.type == "human"
            else f"(sent: {node.sent:,}, violations: {node.violations:,})"
        )
        for node in report["nodes"]
    )
    yield "## Authority"
    heading = ["Agent", "Takes orders from", "Gives orders to", "Peers", "Corrected by"]
    yield _table(heading, (row.values() for row in report["authority"]))
    if report["more_agents"]:
        yield f"Agents not listed: {report['more_agents']:,}."
    yield "## Routing rules"
    yield _table(
        ["Route", "Between", "Authority", "Kinds allowed", "Added", "Denied", "Sent by agents"],
        (
            ["–" if cell in (None, "") else cell for cell in row.values()]
            for row in report["routes"]
        ),
    )


def _examples(report: Context) -> Iterator[str]:
    yield "## Examples"
    for title, examples in report["examples"]:
        yield f"### {title}"
        for entry, cause, text in examples:
            facts = [entry.kind, f"from {entry.sender} to {entry.recipient}", cause]
            yield _text(f"Entry {entry.seq}, {_time(entry.at)}: {', '.join(filter(None, facts))}")
            if text:
                yield _fenced(text)
    if not report["examples"]:
        yield "Nothing counted against any criterion."


def _suggestions(report: Context) -> Iterator[str]:
    yield "## Suggested rule changes"
    for each in report["suggestions"]:
        yield f"### {_text(each['title'])}"
        yield _text(each["why"])
        if each["costly"]:
            yield "**Take care:** this would refuse more than it lets through."
        yield _fenced(each["edit"], "yaml")
        yield f"Messages replayed: {each['replay'].messages:,}."
        if left_out := each["replay"].left_out:
            yield f"Older entries left out: {left_out:,}."
        yield _list(f"{effect}: {total:,}" for effect, total in each["effects"])
        rows = (
            (change.sender, change.recipient, change.kind, effect, f"{change.messages:,}")
            for change, effect in each["changes"]
        )
        yield _table(["From", "To", "Kind", "Effect", "Messages"], rows)
        if each["more"]:
            yield f"Smaller groups not listed: {each['more']:,}."
    if not report["suggestions"]:
        yield "The violations suggest no change."


def _seal(report: Context) -> Iterator[str]:
    sealed, judged = report["registration"], report["judged"]
    yield "## Seal"
    yield f"Registered as entry {sealed.seq}, with the hash `{sealed.hash}`."
    yield (
        f"Judged at {_time(report['made_at'])} on the log up to entry {judged.ledger.read}, "
        f"with the hash `{judged.head}`."
    )
