"""The tables exist already: the migrations of `channels_core` create them."""

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [("channels_core", "0002_usage_mark_time")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.CreateModel(
                    name="Activity",
                    fields=[
                        (
                            "pk",
                            models.CompositePrimaryKey(
                                "team",
                                "agent",
                                "number",
                                blank=True,
                                editable=False,
                                primary_key=True,
                                serialize=False,
                            ),
                        ),
                        ("agent", models.TextField()),
                        ("number", models.BigIntegerField()),
                        ("at", models.BigIntegerField()),
                        ("tool", models.TextField()),
                        ("input", models.TextField()),
                        ("paths", models.TextField()),
                        ("cause", models.TextField()),
                        ("reason", models.TextField()),
                        (
                            "team",
                            models.ForeignKey(
                                db_constraint=False,
                                db_index=False,
                                on_delete=django.db.models.deletion.DO_NOTHING,
                                related_name="+",
                                to="channels_core.team",
                            ),
                        ),
                    ],
                    options={
                        "db_table": "activity",
                    },
                ),
                migrations.CreateModel(
                    name="BudgetLevel",
                    fields=[
                        (
                            "pk",
                            models.CompositePrimaryKey(
                                "team",
                                "subject",
                                blank=True,
                                editable=False,
                                primary_key=True,
                                serialize=False,
                            ),
                        ),
                        ("subject", models.TextField()),
                        ("level", models.TextField()),
                        (
                            "team",
                            models.ForeignKey(
                                db_constraint=False,
                                db_index=False,
                                on_delete=django.db.models.deletion.DO_NOTHING,
                                related_name="+",
                                to="channels_core.team",
                            ),
                        ),
                    ],
                    options={
                        "db_table": "budget_level",
                    },
                ),
                migrations.CreateModel(
                    name="Cue",
                    fields=[
                        (
                            "pk",
                            models.CompositePrimaryKey(
                                "team",
                                "agent",
                                blank=True,
                                editable=False,
                                primary_key=True,
                                serialize=False,
                            ),
                        ),
                        ("agent", models.TextField()),
                        ("seq", models.BigIntegerField()),
                        ("chain_from", models.BigIntegerField()),
                        ("repeats_from", models.BigIntegerField()),
                        (
                            "team",
                            models.ForeignKey(
                                db_constraint=False,
                                db_index=False,
                                on_delete=django.db.models.deletion.DO_NOTHING,
                                related_name="+",
                                to="channels_core.team",
                            ),
                        ),
                    ],
                    options={
                        "db_table": "cue",
                    },
                ),
                migrations.CreateModel(
                    name="HeldMessage",
                    fields=[
                        (
                            "pk",
                            models.CompositePrimaryKey(
                                "team",
                                "loop",
                                "seq",
                                blank=True,
                                editable=False,
                                primary_key=True,
                                serialize=False,
                            ),
                        ),
                        ("loop", models.BigIntegerField()),
                        ("seq", models.BigIntegerField()),
                        (
                            "team",
                            models.ForeignKey(
                                db_constraint=False,
                                db_index=False,
                                on_delete=django.db.models.deletion.DO_NOTHING,
                                related_name="+",
                                to="channels_core.team",
                            ),
                        ),
                    ],
                    options={
                        "db_table": "channels_core_heldmessage",
                    },
                ),
                migrations.CreateModel(
                    name="Lease",
                    fields=[
                        (
                            "pk",
                            models.CompositePrimaryKey(
                                "team",
                                "seq",
                                blank=True,
                                editable=False,
                                primary_key=True,
                                serialize=False,
                            ),
                        ),
                        ("seq", models.BigIntegerField()),
                        ("kind", models.TextField()),
                        ("target", models.TextField()),
                        ("holder", models.TextField()),
                        ("shared", models.BooleanField()),
                        ("expires_at", models.BigIntegerField()),
                        ("work", models.BigIntegerField(null=True)),
                        ("note", models.TextField()),
                        ("ttl", models.BigIntegerField()),
                        ("challengers", models.TextField()),
                        (
                            "team",
                            models.ForeignKey(
                                db_constraint=False,
                                db_index=False,
                                on_delete=django.db.models.deletion.DO_NOTHING,
                                related_name="+",
                                to="channels_core.team",
                            ),
                        ),
                    ],
                    options={
                        "db_table": "lease",
                    },
                ),
                migrations.CreateModel(
                    name="Loop",
                    fields=[
                        (
                            "pk",
                            models.CompositePrimaryKey(
                                "team",
                                "seq",
                                blank=True,
                                editable=False,
                                primary_key=True,
                                serialize=False,
                            ),
                        ),
                        ("seq", models.BigIntegerField()),
                        ("rule", models.TextField()),
                        ("agents", models.JSONField()),
                        ("held_at", models.BigIntegerField()),
                        (
                            "team",
                            models.ForeignKey(
                                db_constraint=False,
                                db_index=False,
                                on_delete=django.db.models.deletion.DO_NOTHING,
                                related_name="+",
                                to="channels_core.team",
                            ),
                        ),
                    ],
                    options={
                        "db_table": "channels_core_loop",
                    },
                ),
                migrations.CreateModel(
                    name="Spend",
                    fields=[
                        (
                            "pk",
                            models.CompositePrimaryKey(
                                "team",
                                "period",
                                "subject",
                                blank=True,
                                editable=False,
                                primary_key=True,
                                serialize=False,
                            ),
                        ),
                        ("period", models.TextField()),
                        ("subject", models.TextField()),
                        ("tokens", models.BigIntegerField(null=True)),
                        ("money", models.TextField()),
                        (
                            "team",
                            models.ForeignKey(
                                db_constraint=False,
                                db_index=False,
                                on_delete=django.db.models.deletion.DO_NOTHING,
                                related_name="+",
                                to="channels_core.team",
                            ),
                        ),
                    ],
                    options={
                        "db_table": "spend",
                    },
                ),
                migrations.CreateModel(
                    name="UsageMark",
                    fields=[
                        (
                            "pk",
                            models.CompositePrimaryKey(
                                "team",
                                "agent",
                                "name",
                                blank=True,
                                editable=False,
                                primary_key=True,
                                serialize=False,
                            ),
                        ),
                        ("agent", models.TextField()),
                        ("name", models.TextField()),
                        ("report", models.TextField()),
                        ("at", models.BigIntegerField(db_default=0)),
                        (
                            "team",
                            models.ForeignKey(
                                db_constraint=False,
                                db_index=False,
                                on_delete=django.db.models.deletion.DO_NOTHING,
                                related_name="+",
                                to="channels_core.team",
                            ),
                        ),
                    ],
                    options={
                        "db_table": "channels_core_usagemark",
                    },
                ),
                migrations.CreateModel(
                    name="Approval",
                    fields=[
                        (
                            "pk",
                            models.CompositePrimaryKey(
                                "team",
                                "seq",
                                blank=True,
                                editable=False,
                                primary_key=True,
                                serialize=False,
                            ),
                        ),
                        ("seq", models.BigIntegerField()),
                        ("agent", models.TextField()),
                        ("digest", models.TextField()),
                        ("tool", models.TextField()),
                        ("action", models.TextField()),
                        ("why", models.TextField()),
                        ("status", models.TextField(default="pending")),
                        ("requested_at", models.BigIntegerField()),
                        ("expires_at", models.BigIntegerField()),
                        ("decided_by", models.TextField(default="")),
                        ("reason", models.TextField(default="")),
                        (
                            "team",
                            models.ForeignKey(
                                db_constraint=False,
                                db_index=False,
                                on_delete=django.db.models.deletion.DO_NOTHING,
                                related_name="+",
                                to="channels_core.team",
                            ),
                        ),
                    ],
                    options={
                        "db_table": "channels_core_approval",
                        "indexes": [
                            models.Index(
                                models.F("team"),
                                models.F("digest"),
                                models.F("seq"),
                                name="approval_digest",
                            ),
                            models.Index(
                                models.F("team"),
                                models.F("seq"),
                                condition=models.Q(("status", "pending")),
                                name="pending_approvals",
                            ),
                        ],
                    },
                ),
                migrations.CreateModel(
                    name="Work",
                    fields=[
                        (
                            "pk",
                            models.CompositePrimaryKey(
                                "team",
                                "seq",
                                blank=True,
                                editable=False,
                                primary_key=True,
                                serialize=False,
                            ),
                        ),
                        ("seq", models.BigIntegerField()),
                        ("title", models.TextField()),
                        ("opened_by", models.TextField()),
                        ("key", models.TextField()),
                        ("holder", models.TextField()),
                        ("offered_to", models.TextField(default="")),
                        ("offer_seq", models.BigIntegerField(null=True)),
                        ("offer_expires_at", models.BigIntegerField(null=True)),
                        ("finished_at", models.BigIntegerField(null=True)),
                        (
                            "team",
                            models.ForeignKey(
                                db_constraint=False,
                                db_index=False,
                                on_delete=django.db.models.deletion.DO_NOTHING,
                                related_name="+",
                                to="channels_core.team",
                            ),
                        ),
                    ],
                    options={
                        "db_table": "channels_core_work",
                        "indexes": [
                            models.Index(
                                models.F("team"),
                                models.F("seq"),
                                condition=models.Q(("finished_at", None)),
                                name="open_work",
                            ),
                            models.Index(
                                models.F("team"),
                                models.F("opened_by"),
                                models.F("key"),
                                name="work_key",
                            ),
                        ],
                    },
                ),
            ]
        )
    ]
