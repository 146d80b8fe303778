import pytest

from channels_core.clock import now
from channels_core.jobs import queue
from channels_core.models import Job
from channels_core.registry import registry
from tests.support import jobs


@pytest.fixture
def job(db, clock, monkeypatch):
    """Schedule `function` as the only job, due now."""
    monkeypatch.setattr(registry(), "jobs", {})

    def schedule(function, **payload):
        registry().jobs["probe"] = queue.JobHandler(function)
        queue.schedule("probe", "key", now(), **payload)
        return Job.objects.filter(name="probe")

    return schedule


def test_a_job_runs_once_when_due_with_its_last_payload(job, clock):
    seen = []
    stored = job(lambda word: seen.append(word), word="first")
    queue.schedule("probe", "key", now() + 5000, word="second")

    assert jobs.run_due() == 0
    clock.shift(5)
    assert (jobs.run_due(), seen, stored.exists()) == (1, ["second"], False)


def test_a_failure_is_kept_and_retried_later(job, clock):
    outcomes = [None, OSError("disk")]

    def flaky():
        if failure := outcomes.pop():
            raise failure

    stored = job(flaky)
    jobs.run_due()
    assert "disk" in stored.get().last_error

    clock.shift(1)
    jobs.run_due()
    assert (outcomes, stored.exists()) == ([], False)


def test_a_job_whose_runner_died_is_taken_again_after_its_lease(job, clock):
    def die():
        raise SystemExit

    stored = job(die)
    with pytest.raises(SystemExit):
        jobs.run_due()
    registry().jobs["probe"] = queue.JobHandler(lambda: None)

    assert not queue.run_job(stored.get().pk)
    clock.shift(30)
    assert jobs.run_due() == 1


def test_a_job_scheduled_while_it_runs_runs_again_but_not_at_once(job):
    nested = []

    def reschedule_once():
        if not nested:
            queue.schedule("probe", "key", now())
            nested.append(jobs.run_due())

    job(reschedule_once)

    assert (jobs.run_due(), nested) == (2, [0])


def test_a_backlog_in_one_pool_hides_no_job_of_another(job):
    registry().jobs["slow"] = queue.JobHandler(lambda: None, pool="network")
    for number in range(5):
        queue.schedule("slow", str(number), now() - 1000)
    job(lambda: None)

    assert [found.name for found in queue.list_due_jobs(now(), limit=3)] == [*["slow"] * 3, "probe"]
