import pytest

from tests.agents.conftest import host, model  # noqa: F401
from tests.support.jobs import run_due
from tests.support.screening import screen
from tests.trials.studies.societies import numbered, source
from trials.models import Study
from trials.selectors import studies as selectors
from trials.selectors.study_reports import judge_study
from trials.services import studies
from trials.studies.plan import build_plan
from trials.studies.studyfile import read_study


class Lab:
    """One study at a time on the standing cast. `asked` has the calls made for the latest."""

    def __init__(self, cast):
        self.cast, self.model = cast, cast.model

    def start(self, script=None, text=None, **changes):
        self.model.script = script or numbered()
        self.model.asked = self.asked = []
        plan = build_plan(read_study(text or source(**changes)))
        self._pk = self.cast.do("owner", studies.start_study, plan).pk

    def run(self, script=None, **changes):
        self.start(script, **changes)
        run_due()
        return self.asked

    def change(self, verb, by="operator"):
        self.cast.do(by, studies.STUDY_ACTIONS[verb], self.study.seq)
        run_due()

    @property
    def study(self):
        return Study.objects.get(pk=self._pk)

    @property
    def summary(self):
        return selectors.summarize_study(self.study)

    @property
    def generations(self):
        return selectors.list_generations(
            self.study, selectors.study_plan(self.study), personas=True
        )

    def judge(self, **options):
        screen(self.cast.team.pk, {})
        return judge_study(self.study, **options)


@pytest.fixture
def lab(host):  # noqa: F811
    return Lab(host)
