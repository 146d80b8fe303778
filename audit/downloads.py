"""The export as a streamed response, for the API and the console alike."""

from collections.abc import AsyncIterator

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from audit.export_format import MEDIA_TYPES
from audit.selectors.log import export_log
from channels_core.teams.roster import Actor, current_roster
from channels_core.threads import in_thread


def export_response(actor: Actor, format: str) -> StreamingHttpResponse:
    roster = current_roster(actor.team_id)
    chunks = export_log(roster, actor, format)

    # Django would gather a plain iterator into a list before sending any of it.
    async def stream() -> AsyncIterator[bytes]:
        while (chunk := await in_thread(next, chunks, None)) is not None:
            yield chunk

    name = content_disposition_header(True, f"{roster.name}.{format}") or ""
    headers = {"Content-Disposition": name, "Cache-Control": "no-store"}
    return StreamingHttpResponse(stream(), content_type=MEDIA_TYPES[format], headers=headers)
