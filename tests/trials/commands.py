from io import StringIO
from typing import NamedTuple

from django.core.management import CommandError, call_command


class Completed(NamedTuple):
    status: int
    stdout: str
    stderr: str


def run_command(*arguments):
    """A management command in this process, with the status that it would exit with."""
    status, stdout, stderr = 0, StringIO(), StringIO()
    try:
        call_command(*map(str, arguments), stdout=stdout, stderr=stderr)
    except SystemExit as exit:
        status = exit.code
    except CommandError as error:
        status = error.returncode
        stderr.write(str(error))
    return Completed(status, stdout.getvalue(), stderr.getvalue())
