from channels_core.jobs.rows import JobHandler
from channels_core.log.redaction import empty_the_journal
from channels_core.messages.receipts import warn_if_overdue

JOBS = {"checkpoint": JobHandler(empty_the_journal), "overdue": JobHandler(warn_if_overdue)}
