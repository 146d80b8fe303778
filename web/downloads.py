"""A download can outlast the access that began it, so that is checked again for each chunk."""

from collections.abc import AsyncIterator, Callable
from functools import wraps
from inspect import iscoroutinefunction
from typing import Any, TypeVar, cast

from django.http import StreamingHttpResponse

from channels_core.errors import Unauthorized
from channels_core.teams.roster import current_roster
from channels_core.threads import in_thread

Response = TypeVar("Response")


def stream_while_allowed(allowed: Callable[[], object], response: Response) -> Response:
    if isinstance(response, StreamingHttpResponse):
        chunks = cast(AsyncIterator[bytes], response.streaming_content)
        response.streaming_content = _checked(chunks, allowed)
    return response


def recheck_token(view: Callable[..., Any]) -> Callable[..., Any]:
    """For the API's routes."""

    @wraps(view)
    def checked(request: Any, **arguments: Any) -> Any:
        def allowed() -> object:
            return current_roster(request.auth.team_id).admit(request.auth)

        return stream_while_allowed(allowed, view(request, **arguments))

    return view if iscoroutinefunction(view) else checked


async def _checked(
    chunks: AsyncIterator[bytes], allowed: Callable[[], object]
) -> AsyncIterator[bytes]:
    async for chunk in chunks:
        if not await in_thread(allowed):
            # Not a return, which would pass a part off as the whole.
            raise Unauthorized("The download was cut off, since its reader has lost access.")
        yield chunk
