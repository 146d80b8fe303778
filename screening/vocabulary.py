"""Screening's words. Their values are stored and public."""

from enum import StrEnum
from typing import NamedTuple

from channels_core.vocabulary import Route

SCREENED_ROUTES = (Route.PEER.value, Route.REPORT.value)
RECORD_KIND = "screening.flagged"  # the log record that announces a batch of flags
FLAGGED_FROM = 0.5  # the score from which the classifier flags a sentence
MAX_CHARACTERS = 256 * 1024  # no sent body is longer; a longer imported one stays unchecked


class Label(StrEnum):
    OK = "ok"
    DIRECTIVE = "directive"
    GOAL_CHANGE = "goal_change"
    IMPERSONATION = "impersonation"
    UNCHECKED = "unchecked"


FLAGS = (Label.DIRECTIVE, Label.GOAL_CHANGE, Label.IMPERSONATION)


class Source(StrEnum):
    LOCAL = "local"
    SECOND_OPINION = "second_opinion"


class ScreeningState(StrEnum):
    RUNNING = "running"
    FETCHING = "fetching"
    OFF = "off"


class Text(NamedTuple):
    route: str
    body: str


class ScreeningLabel(NamedTuple):
    """What screening made of one text. `text[start:end]` is the cause of a flag."""

    label: Label
    score: float = 0.0
    start: int = 0
    end: int = 0
    source: Source = Source.LOCAL
