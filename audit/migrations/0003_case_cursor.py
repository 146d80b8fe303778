"""Only the model is renamed. Its table stays as it is."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("audit", "0002_cases")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterModelTable("Filed", "audit_filed"),
                migrations.RenameModel("Filed", "CaseCursor"),
            ]
        )
    ]
