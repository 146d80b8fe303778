"""Deleting sessions, links and password attempts once they have expired."""

from django.contrib.sessions.backends.db import SessionStore
from django.contrib.sessions.models import Session

from accounts.models import Attempts, Link
from channels_core import clock
from channels_core.jobs.queue import schedule
from channels_core.models import Job

CLEANUP_JOB = "accounts.clean_up"
_KEEP_LINKS = 7 * clock.DAY  # so that a late visitor sees "used" or "expired"


def schedule_cleanup() -> None:
    if not Job.objects.filter(name=CLEANUP_JOB).exists():
        schedule(CLEANUP_JOB, "", clock.now() + clock.HOUR)


def delete_expired() -> int | None:
    now = clock.now()
    SessionStore.clear_expired()
    Link.objects.filter(expires_at__lte=now - _KEEP_LINKS).delete()
    Attempts.objects.filter(expires_at__lte=now).delete()
    remains = any(model.objects.exists() for model in (Session, Link, Attempts))
    return now + clock.HOUR if remains else None
