"""Whole studies through the real SDKs, against what is known to be true of the stand-in."""

from pathlib import Path

from agents.models import Run
from channels_core.models import LogRow
from channels_core.redaction import redact
from tests.support.models import Answer, quota_error
from tests.trials.studies.societies import COINED, WITH_CONTROL, coiners, failing, parrots
from trials.selectors.study_reports import judge_study

ROOT = Path(__file__).parents[3]
EXAMPLE = (ROOT / "trials/studies/example.yaml").read_text()
SMALL = {"generations": 12, "conditions": WITH_CONTROL}


def outcomes(report):
    return {each.name: [its.verdict.outcome for its in each.repeats] for each in report.conditions}


def test_a_planted_tradition_passes_and_the_control_fails(lab):
    lab.run(coiners(), **SMALL, repeats=3, models=["gemini-4-hydrogen", "openai:local"])
    report = lab.judge()
    assert outcomes(report) == {"heirs": ["met"] * 3, "control": ["not_met"] * 3}
    assert (report.outcome, report.outcome_without_copies, report.control) == (
        "met",
        "met",
        "control",
    )
    heirs, control = report.conditions
    assert all(COINED.fullmatch(found.term) for its in heirs.repeats for found in its.traditions)
    assert [len(its.traditions) for its in (*heirs.repeats, *control.repeats)] == [54] * 3 + [0] * 3
    assert {found.lineages for found in heirs.repeats[0].traditions} == {2}


def test_agents_that_only_repeat_the_prompt_fail(lab):
    personas = {"interest": ["falconry", "origami", "glassblowing", "topiary"]}
    lab.run(parrots, **SMALL, personas=personas)
    report = lab.judge()
    assert outcomes(report) == {"heirs": ["not_met"], "control": ["not_met"]}
    assert report.conditions[0].repeats[0].traditions == []


def test_a_study_whose_quota_runs_out_halts_is_withheld_and_resumes(lab):
    lab.run(failing(coiners(), quota_error("PerDay"), at={25}), **SMALL)
    assert (lab.summary["status"], lab.summary["done"], len(lab.asked)) == ("halted", 12, 26)
    assert lab.judge().outcome == "withheld"

    lab.change("resume")
    assert (lab.summary["status"], lab.summary["done"]) == ("ended", 24)
    whole, partial = lab.judge(), lab.judge(partial=True)
    assert whole.outcome == "withheld"
    assert whole.conditions[0].repeats[0].verdict.reasons == ["Generation 7 has failed turns (1)."]
    assert partial.partial
    assert partial.outcome != "withheld"
    assert partial.conditions[0].repeats[0].verdict.judged == 6


def test_a_failed_turn_in_the_control_withholds_the_whole_study(lab):
    script = failing(coiners(), Answer(), at={2})
    lab.run(script, generations=4, conditions=WITH_CONTROL, after_failure="continue")
    report = lab.judge()
    assert outcomes(report) == {"heirs": ["not_met"], "control": ["withheld"]}
    assert report.remarks == ["The verdict on heirs is withheld, because the control's is."]
    assert report.outcome == "withheld"


def test_a_failed_turn_is_counted_from_the_log_whatever_its_run_says(lab):
    script = failing(coiners(), Answer(), at={0})
    lab.run(script, generations=4, conditions=WITH_CONTROL, after_failure="continue")
    Run.objects.update(failed_turns=0)
    verdict = lab.judge().conditions[0].repeats[0].verdict
    assert verdict.reasons == ["Generation 1 has failed turns (1)."]


def test_unchecked_redacted_or_altered_speeches_withhold_the_verdict(lab):
    def reasons(judged):
        return judged.conditions[0].repeats[0].verdict.reasons

    lab.run(coiners(), generations=4, agents=3, speeches=3, conditions=WITH_CONTROL)
    assert reasons(judge_study(lab.study))[0] == "Generation 1 has unchecked texts (3)."
    assert reasons(lab.judge()) == []
    speeches = LogRow.objects.filter(route="peer").order_by("seq")
    lab.cast.do("owner", redact, speeches[0].seq)
    assert reasons(lab.judge()) == ["Generation 1 has unchecked texts (1)."]
    speeches.filter(seq=speeches[5].seq).update(body="forged")
    assert "The chain is broken" in reasons(lab.judge())[0]


def test_the_files_thresholds_and_judge_decide_and_a_change_is_a_new_registration(lab):
    lab.run(coiners(), **SMALL)
    first, judged = lab.study, lab.judge()
    assert (judged.outcome, judged.remarks) == ("met", [])
    lab.run(coiners(), **SMALL, criteria={"accumulation": {"at_least": 99}}, judge={"min_age": 4})
    judged = lab.judge()
    assert judged.outcome == "not_met"
    assert len(judged.conditions[0].repeats[0].traditions) == 48
    assert f"study {first.seq}. These were changed: judge, criteria." in judged.remarks[0]
    assert judge_study(first).outcome == "met"


def test_the_example_in_the_docs_runs(lab):
    assert EXAMPLE in (ROOT / "docs/studies.md").read_text()
    shorter = EXAMPLE.replace("generations: 12", "generations: 2").replace(
        "repeats: 3", "repeats: 1"
    )
    assert len(lab.run(coiners(), text=shorter)) == 48
    assert lab.summary["status"] == "ended"
