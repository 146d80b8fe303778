"""send, inbox, ack, alert and tail."""

from typing import get_args

from fivewire.cli.command import (
    Invocation,
    command,
    member_path,
    print_error,
    read_body,
    read_bytes,
)
from fivewire.cli.credentials import Caller
from fivewire.cli.terminal import format_message, one_line
from fivewire.errors import Invalid, NotFound, Unreachable
from fivewire.messages import LONG_POLL
from fivewire.models import Channel


@command
def send(run: Invocation) -> None:
    """Send a message. The token decides the sender, and the team's graph the channel."""
    run.add_argument("to", help="a member, @supervisor, @subordinates or @peers")
    run.add_argument("kind", help="such as report, question or answer; see `fivewire status`")
    run.add_argument("body", help="the text, or - to read it from standard input")
    run.add_argument("--reply-to", type=int, metavar="SEQ")
    run.add_argument("--cites", type=int, metavar="SEQ", help="pass on a message, verified")
    run.add_argument("--quiet", action="store_true", help="do not wake the recipient")
    run.add_argument("--key", help="running it again with the same key sends nothing twice")
    options = run.start(Caller.MEMBER)
    sent = run.client.send(
        options.to,
        options.kind,
        read_body(options.body),
        reply_to=options.reply_to,
        cites=options.cites,
        key=options.key,
        quiet=options.quiet,
    )
    copies = sent.group or [sent]
    lines = [
        f"{'Held' if copy.held else 'Sent'} #{copy.seq} to {copy.recipient or options.to}."
        for copy in copies
    ]
    group = [copy._asdict() for copy in sent.group]
    run.show({"status": "accepted", **sent._asdict(), "group": group}, *map(one_line, lines))
    for copy in copies:
        if copy.held:
            print_error(str(copy.detail))
        elif copy.violation:
            print_error(f"It was delivered without authority. {copy.detail}")


@command
def inbox(run: Invocation) -> None:
    """Read the inbox, sideways first. A message comes again until it is acknowledged."""
    run.add_argument("--wait", type=float, default=0, metavar="SECONDS", help="if it is empty")
    run.add_argument("--limit", type=int, default=50)
    run.add_argument("--ack", action="store_true", help="acknowledge what has been printed")
    run.add_argument("--envelopes", action="store_true", help="print what a model should read")
    options = run.start(Caller.MEMBER)
    data = run.client.call("GET", "/inbox", query={"wait": options.wait, "limit": options.limit})
    messages = data["messages"]
    if options.envelopes:
        lines = [one_line(line) for one in messages for line in one["envelope"].split("\n")]
    else:
        lines = [line for message in messages for line in format_message(message)]
    run.show(data, *(["You are paused."] if data["paused"] else []), *lines or ["No messages."])
    if options.ack and messages:
        run.client.ack(*(message["seq"] for message in messages))


@command
def ack(run: Invocation) -> None:
    """Take messages out of the inbox for good."""
    run.add_argument("seqs", type=int, nargs="+", metavar="SEQ")
    seqs = set(run.start(Caller.MEMBER).seqs)
    unknown = run.client.ack(*seqs)
    done = {"acknowledged": len(seqs) - len(unknown), "unknown": unknown}
    if unknown:
        raise NotFound(f"Never in this inbox: {', '.join(map(str, unknown))}.", done)
    run.show(done, f"Acknowledged {len(seqs)}.")


@command
def alert(run: Invocation) -> None:
    """Upload a test or lint report, or an alert, with a system's token."""
    run.add_argument("file", help="a report such as JUnit, or an alert; - is standard input")
    run.add_argument("--to", metavar="MEMBER", help="whose alert channel it is for")
    run.add_argument("--source", help="the repository or system that it is about")
    run.add_argument("--branch")
    run.add_argument("--commit", help="failures of one commit are one incident")
    options = run.start(Caller.MEMBER)
    query = {name: getattr(options, name) for name in ("to", "source", "branch", "commit")}
    report = read_bytes(options.file)
    # Idempotent, because a second copy of a report joins the alerts of the first.
    read = run.client.call("POST", "/alerts", report, query=query, repeatable=True)
    summary = f"Read as {read['format']}: {read['firing']} firing, {read['resolved']} resolved."
    run.show(read, one_line(summary))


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
    cursor, more = options.after, options.after is not None
    head = run.client.call("GET", f"{path}/stream")["cursor"]
    if cursor is None:
        cursor = head
        if options.last:
            query = view | {"before": head + 1, "limit": options.last}
            run.show_messages(
                run.client.call("GET", f"{path}/messages", query=query)["messages"][::-1]
            )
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
        run.show_messages(page["messages"])
        cursor, more, disconnected = page["cursor"], page["more"], False
