"""Why a group of alerts has not been sent yet. A release job ends each hold."""

from typing import NamedTuple

from channels_core import clock

UPLOAD = "upload"  # the rest of a large report is still being stored
STORM = "storm"  # this minute's rate limit is used up
BURST = "burst"  # in a storm, the owner has yet to read the earlier alerts
QUIET_HOURS = "quiet hours"
INHIBITED = "inhibited"
SILENCE = "silence "  # followed by its id
DIGEST = "digest "  # followed by its interval and count

STORM_WINDOW = clock.MINUTE
BURST_WINDOW = clock.SECOND
UPLOAD_TIMEOUT = 30 * clock.SECOND  # after which its server is presumed dead
RELEASE_JOB = "alerts.release"


class Hold(NamedTuple):
    name: str
    until: int | None


def digest_hold(every: int | None, or_count: int | None) -> str:
    return f"{DIGEST}{every} {or_count or 0}"


def parse_digest_hold(hold: str) -> tuple[int, int | None]:
    every, or_count = map(int, hold.removeprefix(DIGEST).split())
    return every, or_count or None
