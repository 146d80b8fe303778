"""Progress bars, summaries and signal handling for the commands `backup` and `restore`."""

import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from django.core.management import CommandError
from tqdm import tqdm

from ops.backups.archive import Manifest


def with_progress(lines: Iterable[bytes], table: str, rows: int) -> Iterable[bytes]:
    if not sys.stderr.isatty():
        return lines
    return tqdm(lines, table, rows, leave=False, unit=" rows", unit_scale=True, delay=0.5)


def show_step(step: str) -> None:
    if sys.stderr.isatty():
        print(step, file=sys.stderr)


def describe_heads(manifest: Manifest) -> str:
    lines = [f"  {team}: {h.seq:,} entries, head {h.hash}" for team, h in manifest.heads.items()]
    return "\n".join(lines)


@contextmanager
def interruptible() -> Iterator[None]:
    """A request to terminate unwinds like Ctrl-C, so that no partial file stays behind."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt:
        raise CommandError("Interrupted.") from None
    finally:
        signal.signal(signal.SIGTERM, before)
