"""From texts to labels: a text is as suspect as its most suspect sentence."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from screening.classifier.encoder import load_tokenizer
from screening.classifier.network import Network
from screening.classifier.windows import Window, windows
from screening.vocabulary import FLAGGED_FROM, FLAGS, MAX_CHARACTERS, Label, ScreeningLabel, Text

WEIGHTS = Path(__file__).with_name("weights.safetensors")
_BATCH_TOKENS = 384  # larger batches fall out of the processor's cache


class Classifier:
    def __init__(self, folder: Path) -> None:
        trained = {name: value.astype(np.float32) for name, value in load_file(WEIGHTS).items()}
        self._threshold = float(trained.pop("threshold")[0])
        self._tokenizer = load_tokenizer(folder)
        self._network = Network(folder, trained)

    def classify(self, texts: Sequence[Text]) -> list[ScreeningLabel]:
        # Distinct texts only: a message to a group is one entry for each recipient.
        labels = {
            text: ScreeningLabel(Label.OK) for text in texts if len(text.body) <= MAX_CHARACTERS
        }
        work = [(window, text) for text in labels for window in windows(self._tokenizer, *text)]
        for batch in _batches(work):
            logits = self._network.logits([window for window, _ in batch])
            odds = np.logaddexp.reduce(logits[:, 1:], axis=1) - logits[:, 0] - self._threshold
            scores = (1 / (1 + np.exp(-odds))).tolist()
            places = [(text, sentence) for window, text in batch for sentence, _ in window.scored]
            for (text, sentence), score, row in zip(places, scores, logits, strict=True):
                if score > labels[text].score:
                    label = FLAGS[row[1:].argmax()] if score >= FLAGGED_FROM else Label.OK
                    labels[text] = ScreeningLabel(label, score, sentence.start, sentence.end)
        return [labels.get(text, ScreeningLabel(Label.UNCHECKED)) for text in texts]


def _batches(work: list[tuple[Window, Text]]) -> Iterator[list[tuple[Window, Text]]]:
    """Windows of like length go together, so that little is padding."""
    batch: list[tuple[Window, Text]] = []
    for item in sorted(work, key=lambda item: len(item[0].tokens)):
        batch.append(item)
        if len(batch) * len(item[0].tokens) >= _BATCH_TOKENS:
            yield batch
            batch = []
    if batch:
        yield batch
