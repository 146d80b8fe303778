from importlib import import_module

from django.apps import AppConfig


class CoreConfig(AppConfig):
    name = "channels_core"

    def ready(self) -> None:
        from channels_core.control.gate.activity import scrub_reasons
        from channels_core.log.redaction import SCRUBBERS

        SCRUBBERS.append(scrub_reasons)
        import_module("channels_core.messages.receipts")  # registers its job
        for module in ("gate.approvals", "spending.budgets", "sharing.leases", "sharing.work"):
            import_module(f"channels_core.control.{module}")
