"""Checking a chain, whether it is read from the database or from an export."""

from collections.abc import Iterable
from itertools import chain as flatten
from typing import NamedTuple

from channels_core.entry import Entry
from channels_core.log import chain
from channels_core.log.chain import REDACTION_RECORD, RETENTION_RECORD, ChainStart, seal
from channels_core.log.history import find_chain_start, log_pages
from channels_core.models import Head, LogRow, Team
from channels_core.vocabulary import Status


class Verification(NamedTuple):
    entries: int  # the seq reached
    head: str
    fault: str = ""
    caveat: str = ""  # what the head that was given does not vouch for


def verify_log(team: Team, expected_head: str | None = None) -> Verification:
    """Recompute a team's chain. Safe beside a running server.

    `expected_head` is a hash noted earlier. Only that shows a log that was rewritten as a whole.
    """
    chain_start, head = find_chain_start(team.pk), Head.objects.get(team=team)
    own_head = bytes(head.hash).hex()
    stream = flatten.from_iterable(log_pages(team.pk))
    result = check_chain(stream, team.name, chain_start, expected_head, own_head)
    if chain_start != find_chain_start(team.pk):  # retention ran meanwhile
        return verify_log(team, expected_head)
    if result.fault == _absent(own_head):
        return result._replace(fault=f"the log does not reach its head, entry {head.seq}")
    # One statement, so that a commit in between cannot look like a stray entry.
    current = Head.objects.filter(team=team).values("seq")
    if not result.fault and LogRow.objects.filter(team=team, seq__gt=current).exists():
        return result._replace(fault="there are entries beyond the head")
    if not result.fault and LogRow.objects.filter(team=team, seq__lt=1).exists():
        return result._replace(fault="there are entries before the first")
    return result


def check_chain(
    entries: Iterable[Entry],
    team: str,
    chain_start: ChainStart | None,
    noted: str | None,
    own: str = "",
) -> Verification:
    """Check entries in order. A record in the chain must account for whatever is missing."""
    start, previous = (
        (chain_start.seq, bytes.fromhex(chain_start.hash))
        if chain_start
        else (0, chain.genesis(team))
    )
    seq, kept = start, dict(chain_start.kept) if chain_start else {}
    heads = [head for head in (own, noted) if head]
    unseen, noted_seq, pruned_at = set(heads), 0, 0
    unexplained: set[int | None] = set()
    recorded_start = None

    def result(fault: str = "") -> Verification:
        return Verification(seq, previous.hex(), fault)

    for entry in entries:
        if entry.redacted and entry.body == chain.REDACTED:
            unexplained.add(entry.seq)
        elif len(entry.salt) != 16 or entry.digest != chain.body_digest(entry.salt, entry.body):
            return result(f"the body of entry {entry.seq} was changed")
        if entry.seq <= start:
            sealed = kept.pop(str(entry.seq), None)
            if sealed not in (seal(entry), seal(entry._replace(salt=b"kept"))):
                return result(f"entry {entry.seq} is not as it was when it was kept")
            if sealed == seal(entry):
                unexplained.discard(entry.seq)
            continue
        if entry.seq != seq + 1:
            return result(f"entry {seq + 1} is missing")
        if entry.hash != chain.link(previous, entry[: chain.HEADER_LENGTH], entry.digest):
            return result(f"entry {entry.seq} does not match its hash")
        seq, previous = entry.seq, entry.hash
        if unseen and (reached := previous.hex()) in unseen:
            unseen.remove(reached)
            noted_seq = seq if reached == noted else noted_seq
        if entry.kind == REDACTION_RECORD and entry.status == Status.RECORD:
            unexplained.discard(entry.reply_to)
        elif entry.kind == RETENTION_RECORD and entry.status == Status.RECORD:
            recorded_start, pruned_at = ChainStart(**entry.details), seq
    faults = [
        *(_absent(head) for head in heads if head in unseen),
        *(f"entry {number} is missing" for number in kept),
        *(f"the body of entry {number} was erased with no record" for number in unexplained),
        *(["its start is not the one on record"] if recorded_start != chain_start else []),
    ]
    if faults or not noted or noted_seq == seq:
        return result(faults[0] if faults else "")
    pruning = f", including the pruning up to {start:,} and the older entries that it kept"
    caveat = (
        f"The head given is that of entry {noted_seq:,}. It does not vouch for later entries or "
        f"for what they redacted{pruning if pruned_at > noted_seq else ''}."
    )
    return result()._replace(caveat=caveat)


def _absent(head: str) -> str:
    return f"no entry has the hash {head}"
