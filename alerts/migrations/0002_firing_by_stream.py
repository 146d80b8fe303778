from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("alerts", "0001_initial"),
        ("channels_core", "0002_usage_mark_time"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="alert",
            name="firing_alerts",
        ),
        migrations.AddIndex(
            model_name="alert",
            index=models.Index(
                models.F("stream"),
                models.F("id"),
                condition=models.Q(("resolved_at", None), ("stream__gt", "")),
                name="firing_alerts",
            ),
        ),
    ]
