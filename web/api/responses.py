"""How verdicts and rejections look over HTTP."""

import math
from typing import Any, NamedTuple

from channels_core.errors import Rejected
from channels_core.messages.sending import SendResult, as_error

SERVER_FAILED = "The server failed. Its log has the cause."


class JsonResponse(NamedTuple):
    status: int
    body: Any

    @property
    def headers(self) -> dict[str, str]:
        headers = {"Content-Type": "application/json", "Cache-Control": "no-store"}
        if self.status == 401:
            headers["WWW-Authenticate"] = "Bearer"
        elif self.status == 429:
            headers["Retry-After"] = str(math.ceil(self.body["retry_after"]))
        return headers


def error_response(rejection: Rejected) -> JsonResponse:
    return JsonResponse(rejection.code, as_error(rejection))


def send_response(verdict: SendResult) -> JsonResponse:
    codes = {"accepted": 201, "refused": 403, "group": 200}
    return JsonResponse(codes.get(verdict["status"]) or verdict["code"], verdict)
