"""Running out of room for the database alone. The machine's own disk is never filled."""

import asyncio
import os
import shutil
import subprocess
import threading
from contextlib import asynccontextmanager, contextmanager, suppress

import psutil

from tests.drills.client import DrillFailure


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
    starve = _fill if (cluster.folder / "database").is_mount() else _limit_files
    over = threading.Event()

    def keep_starving():  # the database frees room, and its processes come and go
        try:
            while not over.wait(0.05):
                starve(cluster, True)
        finally:
            starve(cluster, False)

    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(asyncio.to_thread(keep_starving))
        try:
            yield
        finally:
            over.set()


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
    limit = f"--fsize={0 if full else 'unlimited'}:"
    for name, part in cluster.parts.items():
        for process in part_processes(part) if name.startswith(writers) else []:
            # As the process's owner, since root in a container may not set another user's limits.
            command = ["prlimit", f"--pid={process.pid}", limit]
            done = subprocess.run(command, user=part.user, cwd="/", capture_output=True, text=True)
            if done.returncode and process.is_running():
                raise DrillFailure(f"could not limit the files of {name}: {done.stderr}")


def part_processes(part):
    with suppress(psutil.NoSuchProcess):
        if pid := part.pid:
            return [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
    return []
