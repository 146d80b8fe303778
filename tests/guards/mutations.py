"""Spoiling a good input a little, so that it gets past a parser's first checks."""

import json
import re

_VALUES = [
    *(None, True, 0, -1, 0.5, 2**63, 10**400, 1e308, float("nan"), float("inf")),
    *("", " ", "\0", "\ud800", "²", "İ", "9" * 5000, "x" * 5000, "a\nb", "{0}{", "%s", "//[", "*"),
    *("0001-01-01T00:00:00+23:00", "9999-12-31T23:59:59-23:00", "fivewire", "@peers"),
    *([], {}, [[]], [None], [{}], {"": None}, {"type": []}, ["a", "a"]),
]
_PIECES = [
    *(piece.encode() for piece in "&*!?:,-[]{}<>#'\"%|`\\/\n\r\0²İ\u202e\ufeff"),
    *(b"\xff", b"\xed\xa0\x80", b"\\ud800", b'"\\U99999999"', b"/*", b"//", b"**", b"../", b"```"),
    *(b"<<: ", b"? ", b"&a ", b"*a", b"---\n", b"%YAML 1.3\n---\n", b"&#0;", b"<![CDATA["),
    *(b"!!%s " % tag for tag in (b"set", b"omap", b"binary", b"bool", b"int", b"timestamp")),
    *(b"null", b".nan", b".inf", b"0x", b"1e999", b"-1", b"9" * 30, b"2026-13-01", b"[]", b"{}"),
]


def corrupt(data, random):
    for _ in range(random.choice([1, 1, 2, 3])):
        data = (random.random() < 0.8 and _in_a_value(data, random)) or _in_the_bytes(data, random)
    return data


def _in_a_value(data, random):
    """For JSON and JSON Lines."""
    try:
        documents = [json.loads(line) for line in data.splitlines()]
        holder, key = random.choice(list(_places(documents)))
        if random.random() < 0.15:
            del holder[key]
        else:
            holder[key] = random.choice(_VALUES)
        return "\n".join(map(json.dumps, documents)).encode()
    except (ValueError, IndexError, RecursionError):
        return None


def _places(holder):
    for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
        yield holder, key
        if isinstance(value, dict | list):
            yield from _places(value)


def _in_the_bytes(data, random):
    start, end = random.choice([word.span() for word in re.finditer(rb"\w+|\W|$", data)])
    piece = random.choice(_PIECES)
    put = random.choice([piece, piece, piece + data[start:end], piece * 2000, b""])
    return data[:start] + put + data[end:]
