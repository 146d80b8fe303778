"""What each part of the cluster holds, and whether that stays flat."""

from collections import Counter
from contextlib import suppress
from statistics import median

import psutil

from tests.drills.disk import part_processes

# How far the last third of a soak may stand above the first: so much, or 5% if that is more.
TOLERANCE = {
    "memory MB": 8,
    "handles": 10,
    "threads": 8,
    "database connections": 8,
    "Redis connections": 4,
}


def sample(cluster):
    """{(part, gauge): value}, summed over a part's processes, or for PostgreSQL their mean."""
    stores = {cluster.ports["postgres"]: "database", cluster.ports["redis"]: "Redis"}
    held = Counter({(name, gauge): 0 for name in cluster.parts for gauge in TOLERANCE})
    for name, part in cluster.parts.items():
        for process in part_processes(part):
            with suppress(psutil.NoSuchProcess):
                memory = process.memory_info()
                # Its own, without shared buffers and mapped files, which fill as the log grows.
                held[name, "memory MB"] += (memory.rss - memory.shared) / 2**20
                held[name, "handles"] += process.num_fds()
                held[name, "threads"] += process.num_threads()
                for connection in process.net_connections("tcp4") if name != "postgres" else []:
                    if connection.raddr and (store := stores.get(connection.raddr.port)):
                        held[name, f"{store} connections"] += 1
    # Each connection is a process of PostgreSQL's, and those have their own gauge.
    for gauge in ("memory MB", "handles"):
        held["postgres", gauge] /= max(1, held["postgres", "threads"])
    return held


def trends(samples):
    """Each part and gauge, its medians in the first and last thirds, and whether it is flat."""
    third = max(1, len(samples) // 3)
    for part, gauge in samples[0]:
        values = [held[part, gauge] for held in samples]
        early, late = median(values[:third]), median(values[-third:])
        yield part, gauge, early, late, late - early <= max(TOLERANCE[gauge], 0.05 * early)
