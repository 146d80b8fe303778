"""For tests of retention."""

from django.apps import apps


def all_stored_text():
    return str([list(model.objects.values_list()) for model in apps.get_models()])


def read_everything(cast):
    """Unread mail stops the pruning."""
    for name in cast.roster.graph.agents:
        if unread := [message["seq"] for message in cast.inbox(name, limit=100)]:
            cast.ack(name, *unread)
