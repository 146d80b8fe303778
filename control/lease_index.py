"""Finding the leases that a path or a name conflicts with."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from channels_core import paths
from channels_core.teams.spec import fold_name

PATH, NAME = "path", "name"
Claim = paths.Pattern | str  # a string is a named resource


class LeaseRow(NamedTuple):
    """A `Lease` row, read without the ORM."""

    seq: int
    kind: str
    target: str
    holder: str
    shared: bool
    expires_at: int
    work: int | None
    note: str
    ttl: int
    challengers: str

    @property
    def claim(self) -> Claim:
        return claim_on(self.kind, self.target)


def claim_on(kind: str, target: str) -> Claim:
    return paths.parse_pattern(target) if kind == PATH else fold_name(target)


class LeaseIndex:
    """Leases filed by their leading names, so that many paths need not each meet every lease."""

    def __init__(self, leases: Iterable[LeaseRow]) -> None:
        self._named: dict[str, list[LeaseRow]] = defaultdict(list)
        self._at: dict[tuple[str, ...], list[LeaseRow]] = defaultdict(list)
        self._below: dict[tuple[str, ...], list[LeaseRow]] = defaultdict(list)
        for lease in leases:
            if isinstance(claim := lease.claim, str):
                self._named[claim].append(lease)
                continue
            stem = paths.literal_prefix(claim)
            self._at[stem].append(lease)
            for length in range(1, len(stem)):
                self._below[stem[:length]].append(lease)

    def overlapping(self, wanted: Claim) -> list[LeaseRow]:
        if isinstance(wanted, str):
            return self._named[wanted]
        stem = paths.literal_prefix(wanted)
        above = (lease for end in range(len(stem)) for lease in self._at[stem[: end + 1]])
        near = (*above, *self._below[stem])
        return [
            lease
            for lease in near
            if paths.patterns_overlap(paths.parse_pattern(lease.target), wanted)
        ]
