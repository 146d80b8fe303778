import json
from typing import Any

from django.core.management import CommandError
from pydantic_core import to_jsonable_python

from channels_core.management.base import ServerCommand

_NO_VERDICT = 2


class VerdictCommand(ServerCommand):
    """Its status 1 means "not met", so no failure may end with that."""

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            return super().execute(*args, **options)
        except CommandError as error:
            error.returncode = _NO_VERDICT
            raise
        except Exception as error:
            cause = f"There is no verdict: {error!r}. --traceback shows where."
            raise CommandError(cause, returncode=_NO_VERDICT) from error


def to_json(result: object, *, ensure_ascii: bool = True) -> str:
    return json.dumps(to_jsonable_python(result), ensure_ascii=ensure_ascii)
