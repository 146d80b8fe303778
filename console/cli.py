"""`manage.py` in a checkout, and `fivewire-server` once installed."""

import gc
import os
import sys
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line

from console.environment import read_environment
from console.management.usage import usage
from ops.monitoring.logs import exit_with_startup_error


def main() -> None:
    if sys.argv[1:] in ([], ["help"], ["--help"], ["-h"]):
        print(usage(Path(sys.argv[0]).name))
        return
    if sys.argv[1:] in (["version"], ["--version"]):
        from importlib.metadata import version

        print(version("fivewire"))  # Django would print its own
        return
    gc.set_threshold(20_000)  # imports and batches make many objects and few cycles
    # Not setdefault: another Django project's variable may well be set in this shell.
    os.environ["DJANGO_SETTINGS_MODULE"] = "console.settings"
    try:
        read_environment()
        execute_from_command_line(sys.argv)
    except ImproperlyConfigured as error:
        exit_with_startup_error(error)
