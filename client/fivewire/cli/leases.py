"""lease and work."""

from fivewire.cli.command import Invocation, command, read_body
from fivewire.cli.credentials import Caller
from fivewire.cli.terminal import format_table
from fivewire.models import Work, from_json

_WORK_ARGUMENTS = {
    "list": "",
    "open": "TITLE",
    "hand-off": "ID PEER STATE",
    "accept": "ID",
    "decline": "ID",
    "finish": "ID",
}


@command
def lease(run: Invocation) -> None:
    """List the team's leases, `take PATH...`, or `release [ID...]` (all of yours with no id)."""
    run.add_argument("action", nargs="?", choices=["list", "take", "release"], default="list")
    run.add_argument("targets", nargs="*", metavar="PATH or ID")
    run.add_argument("--name", action="append", default=[], help="a resource, such as staging-db")
    run.add_argument("--shared", action="store_true")
    run.add_argument("--ttl", default="15m", help="how long it outlasts your last activity")
    run.add_argument("--work", type=int, metavar="ID", help="it moves and ends with this work")
    options = run.parse()
    run.connect(Caller.READER if options.action == "list" else Caller.MEMBER, options)
    if options.action == "release":
        if options.name:
            run.error("Release a lease by its id")
        paths = [f"/leases/{_parse_id(run, word)}/release" for word in options.targets]
        results = [run.client.call("POST", path) for path in paths or ["/leases/release"]]
        released = [number for result in results for number in result["released"]]
        run.show({"released": released}, f"Released {len(released)}.")
        return
    if options.action == "take":
        terms = {"shared": options.shared, "ttl": options.ttl, "work": options.work}
        taken = run.client.take_leases(*options.targets, names=options.name, **terms)
        leases = [one._asdict() for one in taken]
    else:
        leases = run.client.call("GET", "/leases")["leases"]
    rows = [
        [f"#{one['id']}", one["holder"], "shared" if one["shared"] else "exclusive", one["target"]]
        for one in leases
    ]
    run.show({"leases": leases}, *format_table(rows) or ["No leases."])


@command
def work(run: Invocation) -> None:
    """List work, `open TITLE`, `hand-off ID PEER STATE`, or `accept`, `decline` or `finish ID`."""
    run.add_argument("action", nargs="?", choices=list(_WORK_ARGUMENTS), default="list")
    run.add_argument("words", nargs="*", metavar="...")
    options = run.parse()
    action, words = options.action, options.words
    if len(words) != len(_WORK_ARGUMENTS[action].split()):
        run.error(f"`{action}` takes {_WORK_ARGUMENTS[action] or 'nothing more'}")
    run.connect(Caller.READER if action == "list" else Caller.MEMBER, options)
    if action == "list":
        listed = run.client.call("GET", "/work")
        rows = [_work_row(from_json(Work, one)) for one in listed["work"]]
        run.show(listed, *format_table(rows) or ["No open work."])
        return
    if action == "open":
        piece = run.client.open_work(words[0])
    elif action == "hand-off":
        piece = run.client.hand_off(_parse_id(run, words[0]), words[1], read_body(words[2]))
    else:
        piece = getattr(run.client, action)(_parse_id(run, words[0]))
    run.show(piece._asdict(), *format_table([_work_row(piece)]))


def _work_row(piece: Work) -> list[str]:
    state = f"offered to {piece.offered_to}" if piece.offered_to else piece.status
    return [f"#{piece.id}", piece.holder, state, piece.title]


def _parse_id(run: Invocation, word: str) -> int:
    if not word.isdecimal():
        run.error(f"An id is a number, not {word!r}")
    return int(word)
