from typing import get_args

from fivewire.cli.command import Invocation, command, member_path, print_error
from fivewire.cli.credentials import Caller
from fivewire.cli.terminal import MessageJson, format_message
from fivewire.errors import Invalid, Unreachable
from fivewire.messages import LONG_POLL
from fivewire.models import Channel


@command
def tail(run: Invocation) -> None:
    """Show one member's messages, oldest first. With --json, one object a line."""
    run.add_argument("name")
    run.add_argument("-c", "--channel", choices=get_args(Channel))
    run.add_argument("-n", "--last", type=int, default=20, metavar="N", help="20 if left out")
    run.add_argument("--after", type=int, metavar="SEQ", help="everything after this instead")
    run.add_argument("-f", "--follow", action="store_true", help="keep showing new ones")
    options = run.start(Caller.READER)
    path, view = member_path(options.name), {"channel": options.channel, "refused": True}

    def show(messages: list[MessageJson]) -> None:
        for message in messages:
            run.show(message, *format_message(message))

    cursor, more = options.after, options.after is not None
    head = run.client.call("GET", f"{path}/stream")["cursor"]
    if cursor is None:
        cursor = head
        if options.last:
            query = view | {"before": head + 1, "limit": options.last}
            show(run.client.call("GET", f"{path}/messages", query=query)["messages"][::-1])
    elif cursor > head:
        raise Invalid(f"--after: the team's log ends at {head}.")
    disconnected = False
    while more or options.follow:
        wait = LONG_POLL if options.follow and not disconnected else 0
        query = view | {"after": cursor, "wait": wait}
        try:
            page = run.client.call("GET", f"{path}/stream", query=query)
        except Unreachable as error:  # after the client's own retries, so this loop does not spin
            if not options.follow:
                raise
            if not disconnected:
                print_error(f"{error} Still trying.")
            disconnected = True
            continue
        if disconnected:
            print_error("Connected again. Nothing was missed.")
        show(page["messages"])
        cursor, more, disconnected = page["cursor"], page["more"], False
