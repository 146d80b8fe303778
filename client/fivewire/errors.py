"""Everything that the SDK raises. `str(error)` names the cause in words a model can act on."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fivewire.models import Decision, Sent


class FivewireError(Exception):
    def __init__(self, detail: str, answer: Mapping[str, Any] | None = None) -> None:
        super().__init__(detail)
        self.detail = detail
        self.answer = answer or {}  # the JSON of the response, if there was one


class Misconfigured(FivewireError):
    """The address or the token cannot be used. Nothing was sent."""


class Unreachable(FivewireError):
    """No response came in time, so the call may or may not have been carried out.

    After a send, `keys` has the key of each message: sending again with it cannot duplicate.
    """

    keys: Sequence[str] = ()


class Unauthorized(FivewireError):
    """The token is unknown or revoked."""


class Forbidden(FivewireError):
    """The token's member may not make this call."""


class NotFound(FivewireError):
    pass


class Invalid(FivewireError):
    """The request is malformed or too large."""


class Conflict(FivewireError):
    pass


class Paused(Conflict):
    """Until it is resumed, the agent may only read its inbox and answer a human."""


class Throttled(FivewireError):
    @property
    def retry_after(self) -> float:
        return float(self.answer.get("retry_after", 1))


class Refused(FivewireError):
    """The team's rules forbid this message. It was recorded, and not delivered."""

    @property
    def seq(self) -> int:
        return int(self.answer["seq"])

    @property
    def violation(self) -> str:
        return str(self.answer["violation"])

    @property
    def allowed_kinds(self) -> list[str]:
        return list(self.answer["allowed_kinds"])


class Denied(FivewireError):
    """The gate did not let a tool call through."""

    decision: "Decision"


class BatchFailed(FivewireError):
    """Some messages of a batch or to a group failed. The others were delivered."""

    results: "Sequence[Sent | FivewireError]" = ()  # one for each, in order

    @property
    def failures(self) -> dict[int, FivewireError]:
        return {n: one for n, one in enumerate(self.results) if isinstance(one, FivewireError)}


_BY_STATUS: dict[int, type[FivewireError]] = {
    401: Unauthorized,
    403: Forbidden,
    404: NotFound,
    409: Conflict,
    413: Invalid,
    422: Invalid,
    429: Throttled,
    502: Unreachable,
    503: Unreachable,
    504: Unreachable,
}


def error_for(status: int, answer: Mapping[str, Any]) -> FivewireError:
    detail = str(answer.get("detail", f"The server answered with status {status}."))
    if status == 403 and answer.get("status") == "refused":
        return Refused(detail, answer)
    if status == 409 and answer.get("cause") == "paused":
        return Paused(detail, answer)
    return _BY_STATUS.get(status, FivewireError)(detail, answer)
