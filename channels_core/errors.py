"""Why a request was not carried out. Each interface shows `detail` and maps `code` its own way."""

from channels_core.i18n import translated

NO_DATABASE = "The database cannot be reached. Try again."


class Rejected(Exception):
    code = 400
    cause = ""  # for programs, where one code stands for causes that call for different steps

    def __init__(self, detail: str) -> None:
        super().__init__(detail)
        self.detail = detail

    @property
    def shown(self) -> str:
        """For a page, in its reader's language. Whatever is stored or sent takes `detail`."""
        return translated(self.detail)


class Unauthorized(Rejected):
    code = 401


class Forbidden(Rejected):
    code = 403


class NotFound(Rejected):
    code = 404


class Conflict(Rejected):
    code = 409


class Paused(Conflict):
    cause = "paused"


class KeyReused(Conflict):
    cause = "key_reused"


class ReadOnly(Conflict):
    """Unlike other rejections it can come after a write, so its transaction must roll back."""

    cause = "read_only"


class TooLarge(Rejected):
    code = 413


class Invalid(Rejected):
    code = 422


class Throttled(Rejected):
    code = 429

    def __init__(self, detail: str, retry_after: float) -> None:
        super().__init__(detail)
        self.retry_after = retry_after


class Unavailable(Rejected):
    code = 503
