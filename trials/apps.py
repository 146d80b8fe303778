from importlib import import_module

from django.apps import AppConfig


class TrialsConfig(AppConfig):
    name = "trials"

    def ready(self) -> None:
        import_module("trials.verdicts.registering")  # keeps its records from being pruned
