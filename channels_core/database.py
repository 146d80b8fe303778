"""Preparing the database at start-up: migrations and the connection pool."""

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from channels_core.sql import advisory_lock


def migrate_if_needed() -> None:
    # Under a lock, since two commands may meet the same empty data folder at once.
    with FileLock(settings.HOME / "setup.lock"), advisory_lock():
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, skip_checks=True)


def pool_connections(most: int) -> None:
    """Spare each page a new PostgreSQL connection. Commands do without, for plainer errors."""
    if connection.vendor == "postgresql":
        connection.close()
        connection.settings_dict["CONN_HEALTH_CHECKS"] = True
        connection.settings_dict["OPTIONS"]["pool"] = {
            "min_size": 2,
            "max_size": settings.DATABASE_CONNECTIONS or most,
            "timeout": 5,
            "reconnect_timeout": 3,  # or its pauses grow to minutes, and outlast an outage
        }
