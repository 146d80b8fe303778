"""For tests of retention."""

from django.apps import apps


def all_stored_text():
    return str([list(model.objects.values_list()) for model in apps.get_models()])


def read_everything(team):
    """Unread mail stops the pruning."""
    for name in team.roster.graph.agents:
        if unread := [message["seq"] for message in team.inbox(name, limit=100)]:
            team.ack(name, *unread)
