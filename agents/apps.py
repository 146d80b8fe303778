from importlib import import_module

from django.apps import AppConfig


class AgentsConfig(AppConfig):
    name = "agents"

    def ready(self) -> None:
        from agents.runs.forgetting import forget_runs
        from agents.runs.keeping import goals_of_open_runs
        from agents.runs.scrubbing import scrub
        from channels_core.log.redaction import SCRUBBERS
        from channels_core.log.retention import KEEPERS
        from channels_core.log.sweeping import SWEEPERS

        SCRUBBERS.append(scrub)
        KEEPERS.append(goals_of_open_runs)
        SWEEPERS.append(forget_runs)
        import_module("agents.turns.job")  # registers its job
