from collections.abc import Awaitable, Callable

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.middleware.locale import LocaleMiddleware
from django.utils import translation
from django.utils.decorators import async_only_middleware

from web.api.responses import SERVER_FAILED

Handler = Callable[[HttpRequest], Awaitable[HttpResponse]]


@async_only_middleware
def json_errors(get_response: Handler) -> Handler:
    """Under /api, an error that Django itself raised is JSON with a `detail` too."""

    async def middleware(request: HttpRequest) -> HttpResponse:
        response = await get_response(request)
        is_json = response.get("Content-Type", "").startswith("application/json")
        if response.status_code < 400 or is_json or not request.path.startswith("/api/"):
            return response
        allowed = {"Allow": response["Allow"]} if "Allow" in response else {}
        detail = {
            400: "The request is malformed, or its Host is not in FIVEWIRE_ALLOWED_HOSTS.",
            404: "There is no such call. They are listed at /api/v1/docs.",
            405: f"This call takes {response.get('Allow')}.",
            500: SERVER_FAILED,
        }.get(response.status_code, response.reason_phrase)
        return JsonResponse({"detail": detail}, status=response.status_code, headers=allowed)

    return middleware


class ConsoleLanguage(LocaleMiddleware):
    """People choose the console's language. Programs and agents always get English."""

    def process_request(self, request: HttpRequest) -> None:
        if request.path.startswith("/api/"):
            translation.activate("en")
        else:
            super().process_request(request)
