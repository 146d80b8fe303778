"""How much of a pilot, a study or a history a page was asked to judge."""

from django.http import HttpRequest

from channels_core.validation import Strict, parse


class _Extent(Strict):
    partial: bool = False


def wants_partial(request: HttpRequest) -> bool:
    return parse(_Extent, request.GET.dict()).partial
