"""Builds the judge's transcript of a generation from log entries."""

from collections.abc import Iterable, Mapping, Sequence

from agents.models import Run
from agents.tools.table import run_functions
from channels_core.entry import Entry
from channels_core.log.history import withheld_deliveries
from channels_core.messages import envelope
from channels_core.vocabulary import MemberType
from screening.selectors import labels_for
from screening.vocabulary import Label
from trials.judge.society import Transcript, Utterance
from trials.verdicts import Round

_PER_QUERY = 5000


def read_transcript(
    team_id: int,
    name: str,
    entries: Iterable[Entry],
    *,
    lineages: Mapping[str, str] | None = None,
    failed_turns: int = 0,
    finished: bool = True,
    injected: Iterable[str] = (),
    inherited: Sequence[str] = (),
    artefacts: Sequence[str] = (),
) -> Transcript:
    """`entries` are in order: all that the generation's agents sent and received.

    Only agents' delivered messages are utterances. What humans and systems sent, the envelopes
    and the members' names join `injected`. `lineages` maps speakers, by default to themselves.
    """
    delivered = [entry for entry in entries if entry.deliverable]
    held = _held_seqs(team_id, delivered)
    delivered = [entry for entry in delivered if entry.seq not in held]
    given = [entry for entry in delivered if entry.sender_type != MemberType.AGENT]
    said = deduplicate_messages(e for e in delivered if e.sender_type == MemberType.AGENT)
    readable = [entry for entry in said if not entry.redacted]
    # A redacted goal matters as much as a redacted speech: its words can no longer be removed.
    redacted = sum(entry.redacted for entry in (*said, *deduplicate_messages(given)))
    unchecked, lineage = redacted + _count_unchecked(team_id, readable), (lineages or {}).get
    return Transcript(
        Round(name, len(said), failed_turns, unchecked, finished),
        [
            Utterance(e.seq, e.sender, lineage(e.sender, e.sender), e.sender_channel, e.body)
            for e in readable
        ],
        list(dict.fromkeys([*injected, *(e.body for e in given), *_envelope_texts(delivered)])),
        inherited,
        artefacts,
    )


def prompt_texts(run: Run) -> list[str]:
    """A run's instructions, with its personas and context, and its functions, for `injected`."""
    instructions = [seat.instructions for seat in run.seats.all()]
    return [*instructions, *(repr(function) for function in run_functions(run))]


def _held_seqs(team_id: int, messages: Sequence[Entry]) -> set[int]:
    if not messages:
        return set()
    rows = withheld_deliveries(team_id).filter(seq__range=(messages[0].seq, messages[-1].seq))
    return set(rows.values_list("seq", flat=True))


def deduplicate_messages(messages: Iterable[Entry]) -> list[Entry]:
    """The log has a message once for each recipient. Saying it again to one of them is new."""
    kept = []
    latest: dict[str, tuple[str, set[str]]] = {}
    for entry in messages:
        body, recipients = latest.get(entry.sender, (None, set()))
        if entry.body != body or entry.recipient in recipients:
            kept.append(entry)
            recipients = set()
            latest[entry.sender] = (entry.body, recipients)
        recipients.add(entry.recipient)
    return kept


def _count_unchecked(team_id: int, said: Sequence[Entry]) -> int:
    return sum(
        label is Label.UNCHECKED
        for start in range(0, len(said), _PER_QUERY)
        for label in labels_for(team_id, said[start : start + _PER_QUERY]).values()
    )


def _envelope_texts(messages: Sequence[Entry]) -> list[str]:
    """The members' names, and one empty envelope of each sort."""
    names = {name for entry in messages for name in (entry.sender, entry.recipient)}
    sorts = {(entry.route, entry.kind, entry.violation): entry for entry in messages}
    return [*sorted(names), *(envelope.render(e._replace(body="")) for e in sorts.values())]
