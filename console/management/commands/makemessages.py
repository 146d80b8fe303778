from django.core.management.commands import makemessages


class Command(makemessages.Command):
    """Also gathers what the services say as a `Sentence`."""

    xgettext_options = [*makemessages.Command.xgettext_options, "--keyword=Sentence"]
