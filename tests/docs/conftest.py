from contextlib import ExitStack

import pytest

from tests.docs.manual import find_example
from tests.docs.reader import Reader
from tests.support.models import StandIn, ends, says


def _answer(asked):
    """A run gets one speech from each agent. A study gets none, so that it halts at once."""
    return says("Call it Crumb.") + ends() if "bakery" in asked.everything else ends()


@pytest.fixture(scope="package")
def manual_server(new_server):
    with ExitStack() as stack:
        model = stack.enter_context(StandIn(_answer))
        yield new_server(stack, **model.environment).start()


@pytest.fixture
def reader(manual_server, tmp_path):
    return Reader(manual_server, tmp_path)


@pytest.fixture
def example(request):
    return find_example(*request.param).text
