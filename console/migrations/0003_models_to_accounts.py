"""These models belong to `accounts`. Their tables stay as they are."""

from django.db import migrations

MODELS = ["Link", "Account", "Attempts"]


class Migration(migrations.Migration):
    dependencies = [("accounts", "0001_initial"), ("console", "0002_invitations_and_identities")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[migrations.DeleteModel(name) for name in MODELS]
        )
    ]
