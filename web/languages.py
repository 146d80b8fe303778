"""People choose the console's language. Programs and agents always get English."""

from django.http import HttpRequest
from django.middleware.locale import LocaleMiddleware
from django.utils import translation


class ConsoleLanguage(LocaleMiddleware):
    def process_request(self, request: HttpRequest) -> None:
        if request.path.startswith("/api/"):
            translation.activate("en")
        else:
            super().process_request(request)
