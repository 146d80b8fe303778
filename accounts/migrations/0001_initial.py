"""The tables exist already: the migrations of `console` create them."""

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [("console", "0002_invitations_and_identities")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.CreateModel(
                    name="Attempts",
                    fields=[
                        ("key", models.TextField(primary_key=True, serialize=False)),
                        ("count", models.IntegerField(default=0)),
                        ("expires_at", models.BigIntegerField(db_index=True)),
                    ],
                    options={
                        "db_table": "console_attempts",
                    },
                ),
                migrations.CreateModel(
                    name="Account",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        ("password", models.TextField(default="")),
                        ("stamp", models.TextField(unique=True)),
                        ("issuer", models.TextField(default="")),
                        ("subject", models.TextField(db_index=True, default="")),
                        ("email", models.TextField(default="")),
                        (
                            "credential",
                            models.OneToOneField(
                                on_delete=django.db.models.deletion.PROTECT,
                                related_name="account",
                                to="channels_core.token",
                            ),
                        ),
                    ],
                    options={
                        "db_table": "console_account",
                    },
                ),
                migrations.CreateModel(
                    name="Link",
                    fields=[
                        ("digest", models.TextField(primary_key=True, serialize=False)),
                        ("at_start", models.BooleanField(default=False)),
                        ("expires_at", models.BigIntegerField(db_index=True)),
                        ("used_at", models.BigIntegerField(null=True)),
                        ("issued_by", models.TextField(default="fivewire")),
                        ("withdrawn", models.BooleanField(default=False)),
                        ("is_invitation", models.BooleanField(default=False)),
                        ("email", models.TextField(default="")),
                        (
                            "account",
                            models.ForeignKey(
                                null=True,
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="links",
                                to="accounts.account",
                            ),
                        ),
                    ],
                    options={
                        "db_table": "console_link",
                    },
                ),
            ]
        )
    ]
