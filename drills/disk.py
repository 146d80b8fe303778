"""Running out of room for the database alone. The machine's own disk is never filled."""

import asyncio
import os
import resource
import shutil
import subprocess
from contextlib import asynccontextmanager, contextmanager, suppress

import psutil


@contextmanager
def small_disk(folder):
    """Mount a filesystem in memory at `folder`, if this user may."""
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=400m,mode=0700", "fivewire-drill", folder]
    mounted = subprocess.run(mount, capture_output=True).returncode == 0
    try:
        yield
    finally:
        if mounted:
            subprocess.run(["umount", "--lazy", folder], check=True)


@asynccontextmanager
async def full_disk(cluster):
    folder = cluster.folder / "database"
    on_small_disk = folder.is_mount()
    starve = _fill if on_small_disk else _limit_files

    async def keep_starving():  # the database frees room, and its processes come and go
        while True:
            starve(cluster, True)
            await asyncio.sleep(0.05)

    starving = asyncio.create_task(keep_starving())
    try:
        yield
    finally:
        starving.cancel()
        starve(cluster, False)


def _fill(cluster, full):
    ballast = cluster.folder / "database" / "ballast"
    if not full:
        ballast.unlink(missing_ok=True)
    elif free := shutil.disk_usage(ballast.parent).free:
        with ballast.open("ab") as file, suppress(OSError):  # the database took some first
            os.posix_fallocate(file.fileno(), file.tell(), free)


def _limit_files(cluster, full):
    """Without a mount, the processes that write the database are forbidden to write any file."""
    writers = ("postgres",) if cluster.database == "postgres" else ("server", "worker")
    _, ceiling = resource.getrlimit(resource.RLIMIT_FSIZE)
    for name, part in cluster.parts.items():
        for process in part_processes(part) if name.startswith(writers) else []:
            with suppress(psutil.NoSuchProcess):
                process.rlimit(resource.RLIMIT_FSIZE, (0 if full else ceiling, ceiling))


def part_processes(part):
    with suppress(psutil.NoSuchProcess):
        if pid := part.pid:
            return [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
    return []
