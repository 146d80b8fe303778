"""A short cut for a flood of lint, in which many requests share one commit.

Once a group has found its digest full and its owner's allowance spent, so would every group like
it in that transaction, whose clock stands still. Those are stored as waiting, with no telling.
"""

from typing import NamedTuple
from weakref import WeakKeyDictionary

from alerts import waits
from alerts.models import Group
from alerts.notifying.operator import is_paced
from alerts.routing.matcher import load_routing
from channels_core.log.transaction import Log


class Waits(NamedTuple):
    operator: str
    agent: str


_found: WeakKeyDictionary[Log, dict[object, Waits]] = WeakKeyDictionary()


def note_waits(log: Log, routing: object, told: Group) -> None:
    """`routing` is all that its telling depended on."""
    verdict = load_routing(told.verdict)
    agent_is_settled = told.agent_wait == waits.STORM or verdict.agent == "never"
    if agent_is_settled and is_paced(log, told.operator_wait) and not verdict.promote_count:
        _found.setdefault(log, {})[routing] = Waits(told.operator_wait, told.agent_wait)


def known_waits(log: Log, routing: object) -> Waits | None:
    return _found.get(log, {}).get(routing)
