"""Agent spans, in the GenAI or the OpenInference conventions.

Each span is kept as a note. Messages are the calls between agents: an agent that ran inside
another, or inside another's tool call, was given an instruction and reported back.
"""

from bisect import bisect_right
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from audit.transcripts.formats.span_schemas import ENVELOPE_KEYS, ID_KEYS, Span, unwrap_envelopes
from audit.transcripts.transcript import (
    Line,
    Members,
    Transcript,
    agent_member,
    as_text,
    metadata_notes,
)
from channels_core.errors import Invalid
from channels_core.i18n import Sentence
from channels_core.validation import parse, read_json
from channels_core.vocabulary import Kind

_OPENINFERENCE, _GENAI = "openinference.span.kind", "gen_ai.operation.name"
_AGENT, _TOOL = ("agent", "invoke_agent"), ("tool", "execute_tool")
_NAMES = ("gen_ai.agent.name", "agent.name", "graph.node.id")
_INPUT = ("gen_ai.tool.call.arguments", "input.value", "gen_ai.input.messages")
_OUTPUT = (
    "gen_ai.tool.call.result",
    "llm.output_messages.0.message.content",
    "gen_ai.output.messages",
    "output.value",
)
_CALL_LOOKBACK = 200  # the latest tool calls among which an agent's caller is looked for


@dataclass(eq=False)
class Node:
    span: Span
    source: object  # the span as the file has it
    name: str = ""  # the agent's, if this is a run of one
    parent: "Node | None" = None
    children: list["Node"] = field(default_factory=list)
    owner: "Node | None" = None  # the nearest run above
    tool: "Node | None" = None  # the nearest tool call above, within that run
    steps: list["Node"] = field(default_factory=list)  # a run's own model calls

    @property
    def kind(self) -> str:
        return str(self.span.first(_OPENINFERENCE, _GENAI) or "").lower()


def is_span_list(items: list[Any]) -> bool:
    context = items[0].get("context")
    keys = items[0].keys() | (context.keys() if isinstance(context, dict) else set())
    return bool(keys & {*ENVELOPE_KEYS, *ID_KEYS})


def read_spans(items: list[Any], metadata: dict[str, Any]) -> Transcript:
    notes, is_otlp = metadata_notes(metadata), bool(items[0].keys() & ENVELOPE_KEYS)
    if is_otlp:
        batches = list(unwrap_envelopes(items))
        for about in {as_text(about): about for about, _ in batches}.values():
            notes += metadata_notes(about, "resource")
        items = [span for _, spans in batches for span in spans]
    if not items:
        raise Invalid(Sentence("The file holds no spans."))
    spans = [parse(Span, item, f"span {number}") for number, item in enumerate(items, 1)]
    nodes = _build_tree(sorted(map(Node, spans, items), key=lambda node: node.span.start))
    members = {node.name: agent_member() for node in nodes if node.name}
    speakers = sorted(members)
    lines = [_span_note(node) for node in nodes] + _call_lines(nodes, members)
    lines.sort(key=lambda line: line.at or 0)
    name = "otlp-json" if is_otlp else f"otel-span-list{_convention(spans)}"
    return Transcript(name, len(spans), notes + lines, members, speakers)


def _convention(spans: list[Span]) -> str:
    if any(_OPENINFERENCE in span.attributes for span in spans):
        return "/openinference"
    return "/genai" if any(key.startswith("gen_ai.") for s in spans for key in s.attributes) else ""


def _build_tree(nodes: list[Node]) -> list[Node]:
    by_id = {(node.span.trace, node.span.id): node for node in reversed(nodes)}
    for node in nodes:
        node.parent = by_id.get((node.span.trace, node.span.parent or ""))
        if node.parent:
            node.parent.children.append(node)
    downwards = [node for node in nodes if node.parent is None]
    for node in downwards:
        downwards += node.children
    if len(downwards) < len(nodes):
        raise Invalid(Sentence("The spans' parents form a cycle."))
    wraps_named: set[Node | None] = set()
    for node in reversed(downwards):
        # A span sent twice is one run, and a nameless span around named ones is a workflow.
        if node.kind in _AGENT and by_id[node.span.trace, node.span.id] is node:
            unnamed = "" if node in wraps_named else node.span.name.removeprefix("invoke_agent ")
            node.name = str(node.span.first(*_NAMES) or unnamed)
        if node in wraps_named or (node.name and node.span.first(*_NAMES)):
            wraps_named.add(node.parent)
    for node in downwards:
        if parent := node.parent:
            node.owner = parent if parent.name else parent.owner
            node.tool = parent if parent.kind in _TOOL else None if parent.name else parent.tool
    for node in nodes:
        if node.owner and node.kind in ("llm", "chat", "generate_content", "text_completion"):
            node.owner.steps.append(node)
    return nodes


def _span_note(node: Node) -> Line:
    speaker = node.name or (node.owner.name if node.owner else "")
    at = _to_milliseconds(node.span.start)
    return Line(speaker, "", as_text(node.source), f"{node.kind} span".strip(), True, at=at)


def _call_lines(nodes: list[Node], members: Members) -> list[Line]:
    tools: dict[str, list[Node]] = defaultdict(list)
    for node in nodes:
        if node.kind in _TOOL and node.owner:
            tools[node.span.trace].append(node)
    lines = []
    for run in (node for node in nodes if node.name):
        span = run.span
        tool = run.tool or _find_enclosing_call(run, tools[span.trace])
        caller = tool.owner if tool else run.owner
        former = str(span.first("graph.node.parent_id") or "")
        if former in members and former != run.name and not (caller and caller.name == former):
            at = _to_milliseconds(span.start)
            lines.append(Line(former, run.name, "", "handoff span", kind=Kind.HANDOFF, at=at))
        elif caller and caller.name != run.name:
            _add_relation(members, caller.name, run.name)
            asked = _attribute_text(tool, *_INPUT) or _run_input(run)
            lines.append(
                Line(caller.name, run.name, asked, "delegation", at=_to_milliseconds(span.start))
            )
            lines[-1].key = run
            if result := _attribute_text(tool, *_OUTPUT) or _run_output(run):
                at = _to_milliseconds(span.end or span.start)
                lines.append(Line(run.name, caller.name, result, "result", at=at, reply_to=run))
    return lines


def _find_enclosing_call(run: Node, tools: list[Node]) -> Node | None:
    """Some instrumentations make a called agent its caller's sibling. Time alone is no proof."""
    last = bisect_right(tools, run.span.start, key=lambda tool: tool.span.start)
    result = _run_output(run)
    for tool in reversed(tools[max(last - _CALL_LOOKBACK, 0) : last]):
        if tool.span.end >= run.span.end and tool.owner and tool.owner.name != run.name:
            called = str(tool.span.first("gen_ai.tool.name", "tool.name") or tool.span.name)
            same_result = result and result == _attribute_text(tool, *_OUTPUT)
            if same_result or run.name.lower().replace(" ", "_") in called.lower():
                return tool
    return None


def _add_relation(members: Members, caller: str, called: str) -> None:
    """The first caller supervises. An agent has one supervisor, so later callers are peers."""
    above, name = [], caller
    while name:
        above.append(name)
        name = members[name]["supervisor"] or ""
    peers = members[called].setdefault("peers", [])
    if called not in above and caller not in peers:
        members[called]["supervisor"] = members[called]["supervisor"] or caller
    pair = ((called, caller), (caller, called))
    if all(members[low].get("supervisor") != high for low, high in pair) and caller not in peers:
        peers.append(caller)


def _run_input(run: Node) -> str:
    first = run.steps[0] if run.steps else None
    return _attribute_text(run, *_INPUT) or _attribute_text(first, *_INPUT)


def _run_output(run: Node) -> str:
    last = run.steps[-1] if run.steps else None
    return _attribute_text(run, *_OUTPUT) or _attribute_text(last, *_OUTPUT)


def _attribute_text(node: Node | None, *keys: str) -> str:
    """The words in an input or output: a lone argument, a chat's last message, or all of it."""
    value = saved = node.span.first(*keys) if node else None
    if isinstance(value, str) and value.startswith(("{", "[")):
        with suppress(Invalid):
            value = read_json(value)
    match value:
        case dict() if len(value) == 1 and isinstance(text := next(iter(value.values())), str):
            return text
        case [*_, {"content": str(text)} | {"parts": [{"content": str(text)}]}]:
            return text
    return as_text(saved)


def _to_milliseconds(nanoseconds: int) -> int | None:
    return nanoseconds // 10**6 or None
