"""Requests of an exact size."""

import json

KIB, MIB = 1024, 1024 * 1024
MEMORY_MEGABYTES = 900  # threads' stacks count, though they are hardly touched
NOTE = {"to": "lead", "kind": "info", "body": "x"}
ALERT = {"type": "note", "title": "Hello"}


def padded(data, size):
    return json.dumps(data).encode().ljust(size)


def in_chunks(body):
    return (body[start : start + 64 * KIB] for start in range(0, len(body), 64 * KIB))
