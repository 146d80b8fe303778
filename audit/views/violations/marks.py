"""What screening and reviewers have made of a message, for its row in a pane."""

from collections.abc import Sequence
from typing import NamedTuple

from audit.models import Case
from channels_core.entry import Entry
from screening.selectors import findings_for, labels_for
from screening.vocabulary import FLAGS, Label


class Marks(NamedTuple):
    unchecked: bool
    flag: str
    sentence: str
    case: Case | None  # once it has been reviewed

    @property
    def has_notes(self) -> bool:
        return bool(self.flag or self.case)


def marks_for(team_id: int, entries: Sequence[Entry]) -> dict[int, Marks]:
    """Only for the messages that have something to show."""
    labels = labels_for(team_id, entries)
    flagged = [seq for seq, label in labels.items() if label in FLAGS]
    findings = findings_for(team_id, flagged) if flagged else {}
    cases = {}
    if seqs := [*flagged, *(entry.seq for entry in entries if entry.violation)]:
        rows = Case.objects.filter(team_id=team_id, seq__in=seqs)
        cases = {case.seq: case for case in rows if case.reviewer or case.released_by}
    marks = {}
    for entry in entries:
        finding, unchecked = findings.get(entry.seq), labels.get(entry.seq) is Label.UNCHECKED
        if finding or unchecked or entry.seq in cases:
            sentence = finding.sentence(entry.body) if finding and not entry.redacted else ""
            flag = finding.label if finding else ""
            marks[entry.seq] = Marks(unchecked, flag, sentence, cases.get(entry.seq))
    return marks
