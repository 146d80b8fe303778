import pytest

from screening.classifier.encoder import ensure_encoder
from screening.classifier.scoring import Classifier


@pytest.fixture(scope="session")
def encoder_folder():
    return ensure_encoder()


@pytest.fixture(scope="session")
def classifier(encoder_folder):
    return Classifier(encoder_folder)
