from fivewire import errors
from fivewire.cli.command import Invocation, command
from fivewire.cli.credentials import Caller
from fivewire.cli.terminal import format_table, one_line

_VERDICT_SECONDS = 600  # the server reads the whole chain


@command
def pilot(run: Invocation) -> None:
    """Judge a pilot. Exits with 0 if it is met, 1 if it is not, and 3 if it is withheld."""
    run.failure_status = 5  # 1 would read as "not met"
    run.add_argument("id", nargs="?", type=int, help="by default the newest")
    run.add_argument("--partial", action="store_true", help="only the rounds before a fault")
    options = run.start(Caller.READER)
    if (chosen := options.id) is None:
        pilots = run.client.call("GET", "/pilots")["pilots"]
        if not pilots:
            raise errors.NotFound("This team has had no pilot.")
        chosen = pilots[0]["id"]
    query = {"partial": "true"} if options.partial else None
    verdict = run.client.call(
        "GET", f"/pilots/{chosen}/verdict", query=query, wait=_VERDICT_SECONDS
    )
    lines = [f"Pilot {chosen}, {verdict['pilot']['name']}: {_humanize(verdict['outcome'])}"]
    if verdict["partial"]:
        lines[0] += f" (PARTIAL: the first {verdict['judged']} of {verdict['rounds']} rounds)"
    if earlier := verdict["pilot"]["replaces"]:
        lines.append(f"This replaces an earlier registration, entry {earlier}.")
    rows = [
        [
            _humanize(found["criterion"]),
            "no data" if found["value"] is None else f"{round(found['value'], 2):,.12g}",
            *(f"{_humanize(bound)} {limit:,.12g}" for bound, limit in found["threshold"].items()),
            "" if found["within"] or found["value"] is None else "outside",
        ]
        for found in verdict["findings"]
    ]
    run.show(verdict, *map(one_line, [*lines, *verdict["reasons"]]), *format_table(rows))
    if verdict["exit_status"]:
        raise SystemExit(verdict["exit_status"])


def _humanize(name: str) -> str:
    return name.replace("_", " ")
