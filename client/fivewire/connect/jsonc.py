"""Editing JSON with comments in place, so that every other character stays as it was."""

import json
import re
from typing import Any, NamedTuple

JsonPath = tuple[str | int, ...]

_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|//[^\r\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_GAP = re.compile(r"[\s,:]*")
_decode = json.JSONDecoder().raw_decode


class _Child(NamedTuple):
    key: str | int
    start: int  # of its key, if it has one
    value: int
    end: int


def parse(text: str) -> Any:
    return json.loads(_blank_comments(text), object_pairs_hook=_reject_duplicates)


def has_comments(text: str) -> bool:
    return _blank_comments(text) != text


def append(text: str, path: JsonPath, value: Any, key: str | None = None) -> str:
    """Add a last item to the list at `path` or, with a key, a last member to the object."""
    code = _blank_comments(text)
    start, end = _span(code, path)
    children = _children(code, start)
    first_indent = re.search(r'^[ \t]+(?=")', code, re.MULTILINE)
    step = first_indent[0] if first_indent and len(first_indent[0]) <= 8 else "  "
    outer = "\n" + step * len(path)
    item = json.dumps(value, indent=step, ensure_ascii=False)
    item = f"\n{json.dumps(key)}: {item}" if key else f"\n{item}"
    tail = len(text[: end - 1].rstrip())  # after any comment on the last child
    added = item.replace("\n", outer + step) + ("" if "\n" in text[tail:end] else outer)
    last = children[-1].end if children else tail
    added = added.replace("\n", "\r\n") if "\r\n" in text else added
    return text[:last] + "," * bool(children) + text[last:tail] + added + text[tail:]


def remove(text: str, path: JsonPath) -> str:
    """Take out the value at `path`, with its key and its comma. Comments around it stay."""
    code = _blank_comments(text)
    children = _children(code, _span(code, path[:-1])[0])
    index = [child.key for child in children].index(path[-1])
    child = children[index]
    start = len(text[: child.start].rstrip())
    if code[start - 1] == " ":  # a comment ends here, and may need the line break after it
        start = child.start
    cuts = [(start, child.end)]
    if len(children) > 1:
        comma = code.index(",", children[index - 1].end if index else child.end)
        cuts.append((comma, comma + 1))
    for cut_start, cut_end in sorted(cuts, reverse=True):
        text = text[:cut_start] + text[cut_end:]
    return text


def _blank_comments(text: str) -> str:
    """With spaces for comments, so that offsets and line numbers still fit."""
    return _STRING_OR_COMMENT.sub(_blank, text)


def _blank(found: re.Match[str]) -> str:
    unclosed = found[0].startswith("/*") and not found[0][2:].endswith("*/")
    return found[0] if found[0][0] == '"' or unclosed else re.sub(r"[^\r\n]", " ", found[0])


def _reject_duplicates(pairs: list[tuple[str, object]]) -> dict[str, object]:
    members = {}
    for key, value in pairs:
        if key in members:
            raise ValueError(f"the key {json.dumps(key)} appears twice in one object")
        members[key] = value
    return members


def _span(code: str, path: JsonPath) -> tuple[int, int]:
    start, end = _skip(code, 0), len(code.rstrip())
    for key in path:
        start, end = next((c.value, c.end) for c in _children(code, start) if c.key == key)
    return start, end


def _children(code: str, opening: int) -> list[_Child]:
    children: list[_Child] = []
    end = opening + 1
    while code[start := _skip(code, end)] not in "]}":
        key, value = len(children), start
        if code[opening] == "{":
            key, after_key = _decode(code, start)
            value = _skip(code, after_key)
        end = _decode(code, value)[1]
        children.append(_Child(key, start, value, end))
    return children


def _skip(code: str, at: int) -> int:
    gap = _GAP.match(code, at)
    return gap.end() if gap else at
