from channels_core.jobs.queue import JobHandler
from channels_core.messages.receipts import warn_if_overdue
from channels_core.redaction import truncate_wal

JOBS = {"checkpoint": JobHandler(truncate_wal), "overdue": JobHandler(warn_if_overdue)}
