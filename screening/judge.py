"""The one way to a verdict, for the trailing process and the command alike."""

from collections.abc import Sequence
from pathlib import Path

from django.conf import settings

from screening.classifier.judging import Classifier
from screening.second_opinion import SecondOpinion
from screening.vocabulary import ScreeningLabel, Text


class Judge:
    def __init__(self, encoder_folder: Path) -> None:
        self._classifier = Classifier(encoder_folder)
        self._second = SecondOpinion() if settings.SECOND_OPINION else None

    @property
    def trouble(self) -> str:
        """Why the second opinion is missing, if it was asked for and is."""
        return self._second.trouble if self._second else ""

    def __call__(self, texts: Sequence[Text]) -> list[ScreeningLabel]:
        verdicts = self._classifier.judge(texts)
        if not self._second:
            return verdicts
        distinct = dict(zip(texts, verdicts, strict=True))
        settled = {text: self._second.settle(text, local) for text, local in distinct.items()}
        return [settled[text] for text in texts]
