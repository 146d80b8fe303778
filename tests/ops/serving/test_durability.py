import itertools
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx

from tests.support.server import Server, Team
from tests.support.services import eventually


def logged(team):
    found, before = [], 2**62
    path = "/members/backend/messages"
    while page := team.get("owner", path, before=before, limit=1000).json()["messages"]:
        found += page
        before = page[-1]["seq"]
    return found


def send(team, bodies):
    messages = [{"to": "backend", "kind": "info", "body": body, "key": body} for body in bodies]
    results = team.post("frontend", "/messages/batch", {"messages": messages}).json()["results"]
    return {body: result["seq"] for body, result in zip(bodies, results, strict=True)}


def test_after_kill_9_under_load_every_accepted_message_is_there_once(own_server):
    server = own_server().start()
    team = server.new_team()
    accepted, numbers = {}, itertools.count()

    def send_until_killed(size):
        for _ in range(20_000):
            bodies = [str(next(numbers)) for _ in range(size)]
            try:
                accepted.update(send(team, bodies))
            except httpx.TransportError:
                return bodies
        raise AssertionError("the server was never killed")

    for kill_at in (500, 1500, 2500):
        with ThreadPoolExecutor(6) as pool:
            senders = [pool.submit(send_until_killed, size) for size in (1, 1, 1, 5, 20, 50)]
            eventually(lambda kill_at=kill_at: len(accepted) > kill_at, timeout=60)
            server.kill()
        server.start()
        for sender in senders:  # whether these landed is unknown, so retry with the same keys
            accepted.update(send(team, sender.result()))

    found = logged(team)
    assert Counter(message["body"] for message in found) == Counter(accepted.keys())
    assert {message["body"]: message["seq"] for message in found} == accepted
    delivered = []
    while mail := [message["seq"] for message in team.inbox("backend", limit=1000)]:
        delivered += mail
        team.ack("backend", *mail)
    assert delivered == sorted(accepted.values())
    assert "is whole" in server.manage("verify", team.name).stdout


def test_two_servers_on_one_database_keep_one_gapless_log_and_wake_each_other(own_server):
    first = own_server().start()
    team = first.new_team()
    with Server(first.home, **first.environment) as second, ThreadPoolExecutor(8) as pool:
        twin = Team(second.start(), team.name, team.tokens)
        waiting = pool.submit(twin.inbox, "tester", wait=50)
        # Each key goes to both servers at once.
        sends = [pool.submit(send, each, [str(n)]) for n in range(100) for each in (team, twin)]
        seqs = [seq for sent in sends for seq in sent.result().values()]
        team.send("backend", "tester", "instruction", "Across")

        assert waiting.result(timeout=10)[0]["body"] == "Across"
    assert seqs[::2] == seqs[1::2]
    assert sorted(seqs[::2]) == list(range(min(seqs), min(seqs) + 100))
    assert "is whole" in first.manage("verify", team.name).stdout


def test_a_pause_and_a_timer_survive_a_restart(own_server):
    server = own_server().start()
    team = server.new_team(limits={"overdue_after": "1s"})
    team.post("operator", "/members/backend/pause")
    seq = team.send("operator", "backend", "correction").json()["seq"]

    server.kill()
    server.start()

    assert team.post("backend", "/gate", {"tool": "Bash"}).json()["decision"] == "deny"
    eventually(lambda: team.get("viewer", f"/messages/{seq}").json()["receipt"]["overdue"], 45)
