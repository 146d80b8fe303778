"""Renders the retrospective as standalone Markdown or HTML."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from django.contrib.staticfiles import finders
from django.template.defaultfilters import floatformat
from django.template.loader import render_to_string
from django.utils.translation import gettext as _

from channels_core.i18n import translated
from trials.reports.retrospective import Node, format_threshold, format_utc
from trials.schemas.pilots import Measurement
from trials.verdicts import TrialOutcome, TrialVerdict
from web.labels import label
from web.live.regions import Context

_STYLES = ("tokens", "base", "surfaces", "pilots")
# Whatever could start markup, a table cell or a bare link.
_MARKUP = re.compile(r"[\\`*_\[\]<>&#|~!@$]|(?<=www)\.|:(?=//)", re.IGNORECASE)


def render_html(report: Context) -> str:
    styles = (Path(str(finders.find(f"css/{name}.css"))).read_text("utf-8") for name in _STYLES)
    return render_to_string("pilots/file.html", report | {"styles": "".join(styles)})


def render_markdown(report: Context) -> str:
    parts = (_verdict, _terms, _team, _examples, _suggestions, _seal)
    return "\n\n".join(block for part in parts for block in part(report)) + "\n"


FORMATS = {"md": (render_markdown, "text/markdown"), "html": (render_html, "text/html")}


def verdict_headline(verdict: TrialVerdict) -> str:
    words = {
        TrialOutcome.MET: _("met"),
        TrialOutcome.NOT_MET: _("not met"),
        TrialOutcome.WITHHELD: _("withheld"),
    }
    if not verdict.partial:
        return words[verdict.outcome]
    values = {"outcome": words[verdict.outcome], "judged": verdict.judged, "rounds": verdict.rounds}
    return _("%(outcome)s (PARTIAL: the first %(judged)s of %(rounds)s rounds)") % values


def measurement_row(measurement: Measurement, verdict: TrialVerdict) -> list[str]:
    title, threshold = measurement.title, format_threshold(measurement.threshold)
    if measurement.value is None:
        return [title, "–", threshold, _("no data")]
    if verdict.outcome is TrialOutcome.WITHHELD:
        result = _("within") if measurement.met else _("outside")
    else:
        result = _("met") if measurement.met else _("missed")
    return [title, floatformat(measurement.value, "-2g"), threshold, result]


def _escape(value: object) -> str:
    text = translated(value) if isinstance(value, str) else str(value)
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def _fenced(text: str, language: str = "text") -> str:
    """Nothing within a fence is markup, and only a longer run of backticks could close it."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    printable = re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text.replace("\r\n", "\n"))
    return f"{fence}{language}\n{printable}\n{fence}"


def _table(heading: list[str], rows: Iterable[Iterable[object]]) -> str:
    cells = [heading, ["---"] * len(heading), *(list(map(_escape, row)) for row in rows)]
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)


def _list(items: Iterable[str]) -> str:
    return "\n".join(f"- {_escape(item)}" for item in items)


def _with_count(sentence: str, count: int) -> str:
    return sentence % {"count": f"{count:,}"}


def _verdict(report: Context) -> Iterator[str]:
    pilot, verdict = report["pilot"], report["verdict"]
    names = {"name": _escape(pilot.name), "team": _escape(report["team"])}
    yield "# " + _("Pilot %(name)s of %(team)s") % names
    yield f"**{_('Verdict')}: {verdict_headline(verdict)}**"
    if report["is_final"]:
        yield _(
            "This is what was concluded at %(time)s. Entries have since been deleted by "
            "retention, so it can no longer be checked, and examples may be missing."
        ) % {"time": format_utc(report["result"].at)}
    if verdict.reasons:
        yield _("The data cannot support a verdict, so the figures below are inconclusive.")
        yield _list(verdict.reasons)
    if replaced := pilot.registration.replaces:
        notice = _("**This replaces an earlier registration**, entry %(seq)s of the log.")
        yield notice % {"seq": replaced}
    if report["differences"]:
        yield _table([_("Changed"), _("Before"), _("After")], report["differences"])
    rows = ([*measurement_row(each, verdict), each.remark] for each in report["findings"])
    yield _table([_("Criterion"), _("Measured"), _("Threshold"), _("Result"), _("Notes")], rows)


def _terms(report: Context) -> Iterator[str]:
    pilot = report["pilot"]
    yield "## " + _("Rounds")
    started = _("Started by %(author)s for %(period)s, in %(mode)s mode.") % {
        "author": _escape(pilot.registration.author),
        "period": report["period"],
        "mode": label(pilot.terms.mode),
    }
    flags = (
        _("Screening flags count") if report["counts_flags"] else _("Screening flags do not count")
    )
    yield f"{started} {flags}."
    rows = (
        (r.name, format_utc(since), format_utc(until), f"{r.texts:,}", r.fault or _("Valid"))
        for since, until, r in report["spans"]
    )
    yield _table([_("Round"), _("From"), _("Until"), _("Messages"), _("State")], rows)
    if edits := report["edits"]:
        yield _with_count(_("Team changes during the pilot: %(count)s"), len(edits)) + "."
        yield _list(
            _("Entry %(seq)s, by %(author)s: %(what)s") % edit._asdict() for edit in edits[:20]
        )


def _team(report: Context) -> Iterator[str]:
    yield "## " + _("Relationship map")
    yield "\n".join(map(_node, report["nodes"]))
    yield "## " + _("Authority")
    heading = [_("Agent"), _("Takes orders from"), _("Gives orders to")]
    heading += [_("Peers"), _("Corrected by")]
    yield _table(heading, (row.values() for row in report["authority"]))
    if report["more_agents"]:
        yield _with_count(_("Agents not listed: %(count)s."), report["more_agents"])
    yield "## " + _("Routing rules")
    heading = [_("Route"), _("Between"), _("Authority"), _("Kinds allowed")]
    heading += [_("Added"), _("Denied"), _("Sent by agents")]
    rows = (["–" if c in (None, "") else c for c in row.values()] for row in report["routes"])
    yield _table(heading, rows)


def _node(node: Node) -> str:
    counts = {"sent": f"{node.sent:,}", "violations": f"{node.violations:,}"}
    detail = _("(sent: %(sent)s, violations: %(violations)s)") % counts
    if node.type == "human":
        detail = f"({label(node.type)})"
    return f"{'  ' * node.level}- **{_escape(node.name)}** {detail}"


def _examples(report: Context) -> Iterator[str]:
    yield "## " + _("Examples")
    for title, examples in report["examples"]:
        yield f"### {translated(title)}"
        for entry, cause, text in examples:
            said = _("Entry %(seq)s, %(time)s: %(kind)s, from %(sender)s to %(recipient)s")
            said %= entry._asdict() | {"time": format_utc(entry.at), "kind": label(entry.kind)}
            yield _escape(f"{said}, {cause}" if cause else said)
            if text:
                yield _fenced(text)
    if not report["examples"]:
        is_final = report["is_final"]
        yield _("No examples remain.") if is_final else _("Nothing counted against any criterion.")


def _suggestions(report: Context) -> Iterator[str]:
    yield "## " + _("Suggested rule changes")
    for each in report["suggestions"]:
        yield f"### {_escape(each['title'])}"
        yield _escape(each["why"])
        if each["costly"]:
            yield _("**Warning:** this would refuse more than it allows.")
        yield _fenced(each["edit"], "yaml")
        yield _with_count(_("Messages replayed: %(count)s"), each["replay"].messages) + "."
        if left_out := each["replay"].left_out:
            yield _with_count(_("Older entries left out: %(count)s"), left_out) + "."
        yield _list(f"{effect}: {total:,}" for effect, total in each["effects"])
        rows = (
            (change.sender, change.recipient, label(change.kind), effect, f"{change.messages:,}")
            for change, effect in each["changes"]
        )
        yield _table([_("Sender"), _("Recipient"), _("Kind"), _("Effect"), _("Messages")], rows)
        if each["more"]:
            yield _with_count(_("Smaller groups not listed: %(count)s."), each["more"])
    if not report["suggestions"]:
        yield _("The violations suggest no change.")


def _seal(report: Context) -> Iterator[str]:
    sealed, result = report["registration"], report["result"]
    yield "## " + _("Seal")
    yield _("Registered as entry %(seq)s, with the hash `%(hash)s`.") % sealed._asdict()
    read = {"time": format_utc(result.at), "seq": result.head_seq, "hash": result.head_hash}
    yield _("Judged at %(time)s on the log up to entry %(seq)s, with the hash `%(hash)s`.") % read
