import time
from typing import Any

from django.db import migrations, models


def date_from_now(apps: Any, editor: Any) -> None:
    """Their age is unknown, so each gets a whole retention period."""
    apps.get_model("channels_core", "UsageMark").objects.update(at=int(time.time() * 1000))


class Migration(migrations.Migration):
    dependencies = [("channels_core", "0001_initial")]

    operations = [
        migrations.AddField("usagemark", "at", models.BigIntegerField(db_default=0)),
        migrations.RunPython(date_from_now, migrations.RunPython.noop),
    ]
