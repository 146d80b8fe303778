"""status and usage."""

from fivewire.cli.command import Invocation, command
from fivewire.cli.credentials import Caller
from fivewire.cli.terminal import format_state, format_table, one_line, quote_body
from fivewire.models import Briefing, from_json


@command
def status(run: Invocation) -> None:
    """Show who you are. A human sees each agent's state; an agent, its goal and contacts."""
    run.start(Caller.READER)
    me = run.client.call("GET", "/me")
    url = run.client.address.url
    lines = [one_line(f"{me['name']} ({me['role'] or me['type']}) of {me['team']} at {url}")]
    if me["type"] == "human":
        me |= run.client.call("GET", "/members")
        agents = [one for one in me["members"] if one["state"]]
        lines += format_table([[one["name"], format_state(one["state"])] for one in agents])
    else:
        lines += _format_briefing(from_json(Briefing, me))
    run.show(me, *lines)


def _format_briefing(me: Briefing) -> list[str]:
    lines = ["You are paused."] if me.paused else []
    goal = [("Goal", me.goal)] if me.goal else []
    for title, message in [*goal, *(("Standing correction", one) for one in me.standing)]:
        lines += [one_line(f"{title} from {message.sender}:"), *quote_body(message.body)]
    contacts = [[one.name, one.channel, ", ".join(one.kinds)] for one in me.contacts]
    return [*lines, "You may send:", *format_table(contacts)]


@command
def usage(run: Invocation) -> None:
    """Show what was spent. With --tokens or --money, an agent first reports what it has used."""
    run.add_argument("--tokens", type=int)
    run.add_argument("--money", metavar="AMOUNT")
    run.add_argument("--session", help="the figures are this session's running totals")
    options = run.parse()
    reports = options.tokens is not None or options.money is not None
    run.connect(Caller.MEMBER if reports else Caller.READER, options)
    if reports:
        run.client.report_usage(tokens=options.tokens, money=options.money, session=options.session)
    spend = run.client.call("GET", "/usage")
    rows = [["", "tokens", spend["currency"], "per", "of budget"]]
    for name, account in [*spend["agents"].items(), ("(team)", spend["team"])]:
        tokens = "unknown" if account["tokens"] is None else f"{account['tokens']:,}"
        share = "" if account["share"] is None else f"{account['share']:.0%}"
        rows.append([name, tokens, account["money"] or "unknown", account["per"], share])
    run.show(spend, *format_table(rows))
