"""Which calls must wait while the gate cannot be asked."""

import unicodedata
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Any


def may_need_approval(rules: Iterable[dict[str, Any]], tool: str, paths: Iterable[str]) -> bool:
    """By the server's last `approval_rules`. Only it can tell for sure, so doubt is a yes."""
    named = [_folded(path) for path in paths]
    return any(
        fnmatchcase(tool.lower(), rule["tool"])
        and (not rule["under"] or any(_meet(a, b) for a in rule["under"] for b in named))
        for rule in rules
    )


def _folded(path: str) -> str:
    return "" if path == "." else unicodedata.normalize("NFC", path.casefold()).replace("\\", "/")


def _meet(one: str, other: str) -> bool:
    return one.startswith(other) or other.startswith(one)
