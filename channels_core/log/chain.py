"""The hash chain. A body enters it only through a salted digest, so one can be erased later."""

import os
from collections.abc import Iterator, Sequence
from hashlib import sha256
from typing import NamedTuple

import orjson

from channels_core.entry import Entry

HEADER_LENGTH = Entry._fields.index("digest")
REDACTED = "[redacted]"  # stands where a body was; its salt is erased with it
# The kinds of record that account for an erased body and for deleted entries.
REDACTION_RECORD, RETENTION_RECORD = "message.redacted", "log.pruned"


class ChainStart(NamedTuple):
    """Where the chain starts after retention deleted its old end."""

    seq: int
    hash: str
    kept: dict[str, str]  # the seal of each older entry that is still in force, by seq


def genesis(team: str) -> bytes:
    return sha256(f"fivewire log 1\n{team}".encode()).digest()


def salts() -> Iterator[bytes]:
    # Many at a time, because each call to the system gives up the GIL and waits to get it back.
    while block := os.urandom(1024):
        for start in range(0, len(block), 16):
            yield block[start : start + 16]


def body_digest(salt: bytes, body: str) -> bytes:
    return sha256(salt + body.encode()).digest()


def link(previous: bytes, header: Sequence[object], digest: bytes) -> bytes:
    return sha256(previous + digest + orjson.dumps(header)).digest()


def seal(entry: Entry) -> str:
    """A hash that vouches for an entry whose predecessors were deleted."""
    state = b"redacted" if entry.redacted else b""
    return link(state + entry.hash, entry[:HEADER_LENGTH], entry.digest).hex()
