from channels_core import clock
from channels_core.errors import Invalid, Throttled
from channels_core.log.transaction import Log


def consume(log: Log, bucket: str, count: int) -> None:
    """Take `count` messages from a token bucket that holds one minute's worth and refills evenly.

    Each bucket is one time on the head row, when it will be full again, so the limit is exact
    across processes.
    """
    per_minute = log.roster.spec.limits.messages_per_minute
    if count > per_minute:
        raise Invalid(f"This group has {count} members, over the limit of {per_minute} a minute.")
    full_at = max(log.throttle.get(bucket, 0), log.now) + count * clock.MINUTE / per_minute
    # Half a message of slack absorbs rounding in the sum.
    if full_at - log.now > clock.MINUTE * (1 + 0.5 / per_minute):
        wait = round((full_at - log.now - clock.MINUTE) / clock.SECOND + 0.001, 3)
        raise Throttled(f"The limit is {per_minute} messages a minute. Retry in {wait} s.", wait)
    log.throttle[bucket] = full_at
