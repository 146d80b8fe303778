"""The one way to label a text, for the screening process and the command alike."""

from collections.abc import Sequence
from pathlib import Path

from django.conf import settings

from screening.classifier.scoring import Classifier
from screening.second_opinion import SecondOpinion
from screening.vocabulary import ScreeningLabel, Text


class Labeller:
    def __init__(self, encoder_folder: Path) -> None:
        self._classifier = Classifier(encoder_folder)
        self._second = SecondOpinion() if settings.SECOND_OPINION else None

    @property
    def error(self) -> str:
        """Why the second opinion is missing, if it was asked for and is."""
        return self._second.error if self._second else ""

    def __call__(self, texts: Sequence[Text]) -> list[ScreeningLabel]:
        labels = self._classifier.classify(texts)
        if not self._second:
            return labels
        distinct = dict(zip(texts, labels, strict=True))
        reviewed = {text: self._second.review(text, local) for text, local in distinct.items()}
        return [reviewed[text] for text in texts]
