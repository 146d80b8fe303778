"""A large team with a long history, written through the real rules and the real chain."""

import random

import time_machine

from channels_core import clock, rules
from channels_core.log.transaction import open_log
from channels_core.models import Delivery
from channels_core.teams.roster import current_roster
from channels_core.vocabulary import Kind
from screening.services import store_labels
from screening.vocabulary import FLAGS, SCREENED_ROUTES, Label, ScreeningLabel

DAYS = 30
RARE_WORD = "zeppelin"
_BATCH = 2000
_WORDS = (
    "refund order test build cache schema index retry token queue merge branch deploy review "
    "the a of to in with after before should fails passes because endpoint migration handler"
)
_KOREAN = "환불 주문을 테스트가 빌드 캐시를 배포 검토했습니다 실패했습니다 통과 마이그레이션을"


def large_team_members(leads=10, each=19):
    members = {
        "owner": {"type": "human", "role": "admin"},
        "ci": {"type": "system"},
    }
    for lead in range(leads):
        members[f"lead{lead}"] = {"type": "agent", "supervisor": "owner"}
        for n in range(each):
            members[f"worker{lead}-{n}"] = {"type": "agent", "supervisor": f"lead{lead}"}
    return members


def write_history(team_id, messages):
    """Over the last 30 days. One message in 20 breaks a rule, and screening flags 1%."""
    chance = random.Random(5)
    graph = current_roster(team_id).graph
    workers = [name for name in graph.agents if not graph.subordinates(name)]
    peers = {name: graph.peers(name) for name in workers}
    texts = [
        " ".join(chance.choices((_KOREAN if n % 10 == 0 else _WORDS).split(), k=50))[:300]
        for n in range(5000)
    ]
    ruled = {}

    def attempt(n):
        if n % 20:
            worker = chance.choice(workers)
            lead, peer = graph.supervisor(worker), chance.choice(peers[worker])
            ends = [(lead, worker, "instruction"), (worker, lead, "report"), (worker, peer, "info")]
            return chance.choice(ends)
        worker = workers[int(chance.random() ** 2 * len(workers))]
        peer = chance.choice(peers[worker])
        ends = {
            (peer, "instruction"): 8,
            (graph.supervisor(worker), "decision"): 4,
            (chance.choice([w for w in chance.sample(workers, 2) if w != worker]), "goal"): 4,
            (peer, "done"): 2,
            (peer, "correction"): 1,
            (peer, "event"): 0.5,
            ("ci", "info"): 0.5,
        }
        return worker, *chance.choices(list(ends), list(ends.values()))[0]

    length = DAYS * 24 * clock.HOUR
    start, screened = clock.now() - length, 0
    for first in range(0, messages, _BATCH):
        verdicts = []
        with open_log(team_id) as log:
            for n in range(first, min(first + _BATCH, messages)):
                sender, recipient, kind = key = attempt(n)
                if key not in ruled:
                    ruled[key] = rules.decide(graph, rules.Attempt(sender, recipient, Kind(kind)))
                ruling = ruled[key]
                body = chance.choice(texts) + f" {RARE_WORD}" * (n % 20_000 == 7)
                data = {"reason": ruling.reason} if ruling.violation else None
                log.now = start + length * n // messages
                entry = log.write(ruling, kind, sender, recipient, body, data=data)
                if entry.route in SCREENED_ROUTES and chance.random() < 0.01:
                    verdicts.append(
                        (entry, ScreeningLabel(Label(chance.choice(FLAGS)), 0.9, 0, 60))
                    )
            log.flush()
            read = Delivery.objects.filter(team_id=team_id, seq__gt=screened)
            read.update(state=Delivery.ACKNOWLEDGED, delivered_at=log.now, acknowledged_at=log.now)
        with time_machine.travel(log.now / clock.SECOND, tick=False):
            store_labels(team_id, verdicts, after=screened, through=log.seq)
        screened = log.seq
