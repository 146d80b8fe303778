"""The leases in force, and finding those that a path or a name runs into."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from channels_core import paths, sql
from channels_core.teams.spec import fold_name

PATH, NAME = "path", "name"
Claim = paths.Pattern | str  # a string is a named resource


class Held(NamedTuple):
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

    def as_data(self) -> dict[str, Any]:
        public = ("kind", "target", "holder", "expires_at", "work", "note")
        fields = {name: getattr(self, name) for name in public}
        return {"id": self.seq, "shared": bool(self.shared), **fields}


def live_leases(team_id: int, now: int) -> list[Held]:
    query = f"SELECT {', '.join(Held._fields)} FROM lease WHERE team_id = %s AND expires_at > %s"
    return sorted(map(Held._make, sql.run(query, team_id, now)))


def claim_on(kind: str, target: str) -> Claim:
    return paths.parse_pattern(target) if kind == PATH else fold_name(target)


class Holdings:
    """Leases filed by their leading names, so that many paths need not each meet every lease."""

    def __init__(self, leases: Iterable[Held]) -> None:
        self._named: dict[str, list[Held]] = defaultdict(list)
        self._at: dict[tuple[str, ...], list[Held]] = defaultdict(list)
        self._below: dict[tuple[str, ...], list[Held]] = defaultdict(list)
        for lease in leases:
            if isinstance(claim := lease.claim, str):
                self._named[claim].append(lease)
                continue
            stem = paths.literal_prefix(claim)
            self._at[stem].append(lease)
            for length in range(1, len(stem)):
                self._below[stem[:length]].append(lease)

    def meeting(self, wanted: Claim) -> list[Held]:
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
