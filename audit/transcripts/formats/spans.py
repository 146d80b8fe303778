"""Agent spans, as OTLP JSON or a flat list, in the GenAI or the OpenInference conventions.

Each span is kept as a note. Messages are the calls between agents: an agent that ran inside
another, or inside another's tool call, was given an instruction and reported back.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import AliasChoices, AliasPath, BeforeValidator, Field, TypeAdapter

from audit.transcripts.transcript import (
    ForeignModel,
    Line,
    Members,
    Timestamp,
    Transcript,
    agent_member,
    as_text,
    metadata_notes,
)
from channels_core.errors import Invalid
from channels_core.i18n import Sentence
from channels_core.validation import parse, read_json
from channels_core.vocabulary import Kind

_TIMESTAMP: TypeAdapter[Any] = TypeAdapter(Timestamp)
_MIN_NANOSECONDS = 10**16
_ENVELOPE_KEYS = ("resourceSpans", "resource_spans", "batches")
_ID_KEYS = ("spanId", "span_id", "context.span_id")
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


def _to_nanoseconds(value: Any) -> int:
    if str(value).isdecimal() and int(value) >= _MIN_NANOSECONDS:
        return int(value)
    # Microseconds, or a float's nanoseconds.
    if isinstance(value, int | float) and 10**14 < value < 2**63:
        return int(value if value >= _MIN_NANOSECONDS else value * 1000)
    return int(_TIMESTAMP.validate_python(value or 0).timestamp() * 10**6) * 1000


def _flatten(attributes: Any, prefix: str = "") -> Any:
    if isinstance(attributes, list) and all(isinstance(pair, dict) for pair in attributes):
        return {str(pair.get("key")): _unwrap_any_value(pair.get("value")) for pair in attributes}
    if not isinstance(attributes, dict):
        return attributes or {}
    flat = {}
    for key, value in attributes.items():
        flat[prefix + key] = value
        if isinstance(value, dict):
            flat |= _flatten(value, f"{prefix}{key}.")
    return flat


def _unwrap_any_value(value: Any) -> Any:
    """An OTLP AnyValue is an object whose one key names its type."""
    if not isinstance(value, dict):
        return value
    kind, inner = next(iter(value.items()), ("", None))
    if isinstance(inner, dict) and isinstance(values := inner.get("values", []), list):
        return (
            _flatten(values)
            if kind.startswith("kvlist")
            else [_unwrap_any_value(each) for each in values]
        )
    return inner


def _aliased(*names: str | AliasPath, **options: Any) -> Any:
    return Field(validation_alias=AliasChoices(*names), **options)


Nanoseconds = Annotated[int, BeforeValidator(_to_nanoseconds), Field(ge=0, lt=2**63)]


class Span(ForeignModel):
    id: str = _aliased(*_ID_KEYS, AliasPath("context", "span_id"))
    trace: str = _aliased(
        "traceId", "trace_id", "context.trace_id", AliasPath("context", "trace_id"), default=""
    )
    parent: str | None = _aliased(
        "parentSpanId", "parent_span_id", "parent_id", "parentId", default=None
    )
    name: str = ""
    start: Nanoseconds = _aliased(
        "startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime", default=0
    )
    end: Nanoseconds = _aliased(
        "endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime", default=0
    )
    attributes: Annotated[dict[str, Any], BeforeValidator(_flatten)] = {}

    def first(self, *keys: str) -> Any:
        return next((value for key in keys if (value := self.attributes.get(key))), None)


class _Scope(ForeignModel):
    spans: list[Any] = []


class _Resource(ForeignModel):
    scopes: list[_Scope] = _aliased(
        "scopeSpans", "scope_spans", "instrumentationLibrarySpans", default=[]
    )


class _Envelope(ForeignModel):
    resources: list[_Resource] = _aliased(*_ENVELOPE_KEYS)


def _unwrap_envelopes(envelopes: list[Any]) -> Iterator[tuple[dict[str, Any], list[Any]]]:
    """Each batch of spans, with the metadata of its resource and scope."""
    for number, envelope in enumerate(envelopes, 1):
        for resource in parse(_Envelope, envelope, f"request {number}").resources:
            for position, scope in enumerate(resource.scopes):
                yield ({} if position else resource.extra) | scope.extra, scope.spans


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
    return bool(keys & {*_ENVELOPE_KEYS, *_ID_KEYS})


def read_spans(items: list[Any], metadata: dict[str, Any]) -> Transcript:
    notes, is_otlp = metadata_notes(metadata), bool(items[0].keys() & _ENVELOPE_KEYS)
    if is_otlp:
        batches = list(_unwrap_envelopes(items))
        for fields in {as_text(fields): fields for fields, _ in batches}.values():
            notes += metadata_notes(fields, "resource")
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
        at = _to_milliseconds(span.start)
        former = str(span.first("graph.node.parent_id") or "")
        if former in members and former != run.name and not (caller and caller.name == former):
            lines.append(Line(former, run.name, "", "handoff span", kind=Kind.HANDOFF, at=at))
        elif caller and caller.name != run.name:
            _add_relation(members, caller.name, run.name)
            asked = _attribute_text(tool, *_INPUT) or _run_input(run)
            lines.append(Line(caller.name, run.name, asked, "delegation", at=at, key=run))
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
