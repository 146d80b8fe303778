"""The tables as a given set of migrations leaves them, whichever release that was."""

from collections.abc import Collection

from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model

from ops.backups.archive import NewerRelease

# Tables with no model. The search index is rebuilt from the log.
NOT_COPIED = frozenset({"django_migrations", "search_terms", "search_position"})


def applied_migrations() -> list[str]:
    return sorted(".".join(key) for key in MigrationRecorder(connection).applied_migrations())


def models_after(migrations: Collection[str], source: str) -> dict[str, type[Model]]:
    """By table. `source` says where the migrations came from, in case one of them is unknown."""
    loader = MigrationLoader(None)
    known = {".".join(key): key for key in loader.graph.nodes}
    if unknown := sorted(set(migrations) - set(known)):
        raise NewerRelease(source, f"it has the migration {unknown[0]}")
    registry = loader.project_state([known[m] for m in migrations]).apps if migrations else None
    found = registry.get_models(include_auto_created=True) if registry else []
    return {m._meta.db_table: m for m in found if m._meta.managed and not m._meta.proxy}


def migrate(to: Collection[str] | None = None) -> None:
    """Forwards only, to the newest by default, and inside the caller's transaction."""

    def before_migration(action: str, *_: object) -> None:
        # PostgreSQL will not alter a table whose deferred checks have yet to run.
        if action == "apply_start" and connection.vendor == "postgresql":
            connection.check_constraints()

    executor = MigrationExecutor(connection, before_migration)
    targets = executor.loader.graph.leaf_nodes()
    plan = executor.migration_plan(targets)
    wanted = [step for step in plan if to is None or str(step[0]) in to]
    executor.migrate(targets, wanted)
