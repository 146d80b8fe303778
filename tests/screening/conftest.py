import pytest

from screening.classifier.encoder import obtain
from screening.classifier.scoring import Classifier


@pytest.fixture(scope="session")
def encoder_folder():
    return obtain()


@pytest.fixture(scope="session")
def classifier(encoder_folder):
    return Classifier(encoder_folder)
