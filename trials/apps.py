from importlib import import_module

from django.apps import AppConfig


class TrialsConfig(AppConfig):
    name = "trials"

    def ready(self) -> None:
        import_module("trials.verdicts.registering")  # keeps its records from being pruned
        import_module("trials.studies.running")  # registers its job
        import_module("trials.pilots.lifecycle")  # registers its job and its hold on retention
        import_module("trials.pilots.checking")  # registers its job

        from channels_core.log.sweeping import SWEEPERS
        from trials.studies.forgetting import forget_studies

        SWEEPERS.append(forget_studies)
