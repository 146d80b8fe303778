from collections.abc import Mapping
from typing import NamedTuple


class Facts(NamedTuple):
    """The attributes of an alert that a rule can match on."""

    type: str
    severity: str
    sender: str = ""
    source: str = ""
    branch: str = ""
    commit: str = ""
    title: str = ""
    path: str = ""
    labels: Mapping[str, str] = {}

    def value(self, name: str) -> str:
        built_in = name in ("type", "source", "branch", "commit", "path")
        return str(getattr(self, name)) if built_in else self.labels.get(name, "")
