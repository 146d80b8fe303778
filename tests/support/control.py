"""Getting a team on a real server into the states that need an operator."""

import itertools

GUARDED = {
    "approvals": {"rules": [{"tool": "Bash", "why": "It runs code"}]},
    "loops": {"repeats": 3},
}


def request_tool(team, command, agent="backend"):
    return team.post(agent, "/gate", {"tool": "Bash", "input": {"command": command}}).json()


def start_loop(team, words="Thanks, any update?"):
    """Two peers repeat themselves until one is held. Gives its recipient and two held seqs."""
    pairs = itertools.cycle([("backend", "frontend"), ("frontend", "backend")])
    for name, to in itertools.islice(pairs, 30):
        if messages := team.inbox(name):
            team.ack(name, *(message["seq"] for message in messages))
        verdict = team.send(name, to, "info", words).json()
        if verdict.get("held"):
            return to, [verdict["seq"], team.send(name, to, "info", words).json()["seq"]]
    raise AssertionError("No message was held.")
