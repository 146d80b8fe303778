"""These models belong to `control`. Their tables stay as they are."""

from django.db import migrations

MODELS = [
    "Activity",
    "Approval",
    "BudgetLevel",
    "Cue",
    "HeldMessage",
    "Lease",
    "Loop",
    "Spend",
    "UsageMark",
    "Work",
]


class Migration(migrations.Migration):
    dependencies = [("control", "0001_initial"), ("channels_core", "0002_usage_mark_time")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[migrations.DeleteModel(name) for name in MODELS]
        )
    ]
