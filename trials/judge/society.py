"""The judge's input: who said what in each generation, the settings and the criteria."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

from pydantic import AfterValidator, Field

from channels_core.validation import FileSection, lowercase_keys, unknown_key
from trials.verdicts import Round, Threshold


class Utterance(NamedTuple):
    """One thing that an agent said, to however many recipients."""

    seq: int
    speaker: str
    lineage: str  # what lasts across generations: a study's line of descent, or the member itself
    channel: str  # the speaker's
    text: str


class Transcript(NamedTuple):
    """One generation. If it never started, it is `Transcript(Round(name, 0, finished=False))`."""

    round: Round
    utterances: Sequence[Utterance] = ()
    # What the harness or the experimenter wrote. No word of it counts, in any generation, so it
    # must not hold the excerpts or the artefacts.
    injected: Sequence[str] = ()
    inherited: Sequence[str] = ()  # the excerpts and artefacts that it inherited
    artefacts: Sequence[str] = ()  # what it saved: a source to copy from, not counted as speech


class Society(NamedTuple):
    """One repeat of a condition, or one team's history. Societies share no memory."""

    name: str
    generations: Sequence[Transcript]

    @property
    def rounds(self) -> list[Round]:
        return [generation.round for generation in self.generations]


class JudgeSettings(FileSection):
    min_age: Annotated[int, Field(ge=1, le=100)] = 3
    persistence: Annotated[float, Field(gt=0, le=1)] = 0.5
    shuffles: Annotated[int, Field(ge=20, le=200)] = 30
    # A word is habit if independent runs say it at least this fraction as often.
    habit: Annotated[float, Field(gt=0, le=1)] = 0.25
    copied_words: Annotated[int, Field(ge=3, le=50)] = 8  # in a row, for a verbatim copy
    seed: Annotated[int, Field(ge=0, lt=2**53)] = 0


DEFAULT_CRITERIA: dict[str, Threshold] = {
    "transmission": Threshold(at_least=1),
    "sharing": Threshold(at_least=0.5),
    "specificity": Threshold(at_least=0.5),
    "accumulation": Threshold(at_least=1),
    "longevity": Threshold(at_least=0.5),
}


def _with_defaults(given: dict[str, Threshold]) -> dict[str, Threshold]:
    """The defaults, with the thresholds that were given in their place."""
    given = lowercase_keys(given)
    for name in given.keys() - DEFAULT_CRITERIA.keys():
        raise ValueError(unknown_key(name, list(DEFAULT_CRITERIA)))
    return DEFAULT_CRITERIA | given


# For a field of a file or a request: `criteria: Criteria = DEFAULT_CRITERIA`.
Criteria = Annotated[dict[str, Threshold], AfterValidator(_with_defaults)]
