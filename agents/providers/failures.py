"""Why a model call failed, and whether waiting can help."""

import json
import re
from collections.abc import Mapping
from enum import StrEnum
from typing import Any

from agents.providers.schemas import Tokens
from channels_core import clock
from channels_core.text import clean, one_line
from control.gate.masking import mask


class Cause(StrEnum):
    NO_CREDIT = "no_credit"
    SPENDING_CAP = "spending_cap"
    NO_QUOTA = "no_quota"
    DAILY_QUOTA = "daily_quota"
    BAD_KEY = "bad_key"
    NO_ACCESS = "no_access"
    RATE_LIMIT = "rate_limit"
    UNAVAILABLE = "unavailable"
    TIMEOUT = "timeout"
    INTERRUPTED = "interrupted"
    REJECTED = "rejected"
    TOO_LONG = "too_long"
    BLOCKED = "blocked"
    CUT_OFF = "cut_off"
    EMPTY = "empty"
    MALFORMED = "malformed"
    INTERNAL = "internal"


# No call on the credential will succeed until someone acts or the quota resets.
CREDENTIAL_CAUSES = {
    Cause.NO_CREDIT: "its credit is spent",
    Cause.SPENDING_CAP: "its spending cap is reached",
    Cause.NO_QUOTA: "it has no quota for the model",
    Cause.DAILY_QUOTA: "its quota is used up for now",
    Cause.BAD_KEY: "its key is missing or not accepted",
    Cause.NO_ACCESS: "it may not use the model",
}
PER_MODEL_CAUSES = {Cause.NO_QUOTA, Cause.NO_ACCESS}  # the key's other models may still work
TRANSIENT_CAUSES = {Cause.RATE_LIMIT, Cause.UNAVAILABLE, Cause.TIMEOUT, Cause.INTERRUPTED}

# Read in this order: a zero quota also names a day, and a daily one may also name a minute.
_QUOTAS = [
    (Cause.NO_CREDIT, r"credits are depleted|payment_required|credit_balance_exhausted"),
    (Cause.SPENDING_CAP, r"spending cap|(spend|usage)_limit_exceeded"),
    (Cause.NO_CREDIT, r"insufficient_quota"),
    (Cause.NO_QUOTA, r"limit: 0(?![\d.,]\d)"),
    (Cause.DAILY_QUOTA, r"perday|per day|usage limit"),
    (Cause.RATE_LIMIT, r"perminute|per minute"),
    (Cause.DAILY_QUOTA, r'"quota_exceeded"'),
]
_BAD_KEY = r"api_key_invalid|api key (not valid|expired)"
_BLOCKED_KEY = r"suspended|reported as leaked|service_disabled"
_TOO_LONG = r"exceed_context_size|context_length_exceeded|exceeds the maximum number of tokens"
_UNITS = {"ms": 1, "s": clock.SECOND, "m": clock.MINUTE, "h": clock.HOUR}
_SPAN = r"(\d{1,9}(?:\.\d+)?)(ms|[hms])"


class Failure(Exception):
    def __init__(
        self, cause: Cause, detail: str, *, delay: int | None = None, tokens: Tokens | None = None
    ) -> None:
        super().__init__(cause)
        self.cause, self.detail = cause, detail
        self.delay = delay  # how long the server asked us to wait
        self.tokens = tokens or Tokens()

    def redact(self, key: str = "") -> None:
        """Remove secrets from the detail: servers echo a key that they reject."""
        detail = self.detail.replace(key, "[key]") if key else self.detail
        self.detail = one_line(mask(clean(detail[:4000])), 600)


def timeout_failure(timeout: int) -> Failure:
    return Failure(Cause.TIMEOUT, f"The model did not answer within {timeout / 1000:g} s.")


def connection_failure(error: BaseException) -> Failure:
    return Failure(Cause.UNAVAILABLE, f"The model's server could not be reached: {error!r}")


def parse_failure(error: BaseException) -> Failure:
    return Failure(
        Cause.MALFORMED, f"The server's answer could not be read ({type(error).__name__})."
    )


def classify_http_error(status: int, body: Any, headers: Mapping[str, str]) -> Failure:
    """Classify an HTTP error from Gemini, through either of its APIs, or an OpenAI-style server."""
    text = json.dumps(body, default=str).lower()
    error = body.get("error", body) if isinstance(body, dict) else body
    message = error.get("message", error) if isinstance(error, dict) else error
    return Failure(_cause(status, text), f"HTTP {status}: {message}", delay=_delay(text, headers))


def _cause(status: int, text: str) -> Cause:
    if status == 402:
        return Cause.NO_CREDIT
    if status == 429:
        found = (cause for cause, pattern in _QUOTAS if re.search(pattern, text))
        return next(found, Cause.RATE_LIMIT)
    if status == 401 or re.search(_BAD_KEY, text):
        return Cause.BAD_KEY
    if status == 403:
        return Cause.BAD_KEY if re.search(_BLOCKED_KEY, text) else Cause.NO_ACCESS
    if re.search(_TOO_LONG, text):
        return Cause.TOO_LONG
    return Cause.UNAVAILABLE if status in (408, 409) or status >= 500 else Cause.REJECTED


def _delay(text: str, headers: Mapping[str, str]) -> int | None:
    spans = re.findall(r'(?:"retrydelay": "|(?:retry|try again) in )([\d.hms]+)', text)
    spans.append(f"{headers.get('retry-after', '')}s")
    lengths = [
        sum(float(number) * _UNITS[unit] for number, unit in re.findall(_SPAN, span))
        for span in spans
    ]
    return round(max(lengths)) or None
