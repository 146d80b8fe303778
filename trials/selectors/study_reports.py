"""A study's report. It reads the whole log, so call it under no lock and in no live region."""

from collections import Counter
from collections.abc import Iterator

from django.db.models import Q

from agents.models import Run
from agents.turns.prompt import inherited_texts
from channels_core.entry import load_entries
from channels_core.i18n import Joined, Sentence
from channels_core.log.history import head_seq
from channels_core.models import LogRow
from channels_core.vocabulary import MemberType, Status
from trials.judge.conditions import judge_conditions
from trials.judge.society import Society, Transcript
from trials.models import Study
from trials.schemas.studies import RegistrationRef, StudyReport
from trials.selectors import studies
from trials.selectors.registrations import get_registration, log_faults
from trials.selectors.transcripts import prompt_texts, read_transcript
from trials.studies.plan import StudyPlan, sealed_plan
from trials.verdicts import FAILED_TURN, Registration, Round


def judge_study(study: Study, *, partial: bool = False) -> StudyReport:
    sealed = studies.study_registration(study)
    plan = sealed_plan(sealed)
    report = judge_conditions(
        _societies(study, plan),
        plan.control,
        sealed.criteria,
        plan.file.judge,
        faults=log_faults(sealed),
        partial=partial,
    )
    overruled = [each.reason for each in report.conditions if each.reason]
    ref = RegistrationRef(sealed.seq, sealed.hash, sealed.at, sealed.replaces)
    remarks = [*_replacement_remarks(sealed), *overruled]
    return StudyReport(**vars(report), registration=ref, remarks=remarks)


def _societies(study: Study, plan: StudyPlan) -> dict[str, list[Society]]:
    started = dict(_read_transcripts(study, plan))
    found: dict[str, list[Society]] = {name: [] for name in plan.conditions}
    for first in range(plan.societies):
        generations = [
            started.get(step) or Transcript(Round(_generation_name(plan, step), 0, finished=False))
            for step in range(first, study.steps, plan.societies)
        ]
        condition, repeat, _ = plan.position(first)
        found[condition].append(Society(Sentence("Repeat %(number)s", number=repeat), generations))
    return found


def _read_transcripts(study: Study, plan: StudyPlan) -> Iterator[tuple[int, Transcript]]:
    lineages = {name: name.rpartition("-")[2] for name in study.agents}
    from_humans: dict[str, None] = {}  # a standing correction binds them in every later run too
    after, failed = study.seq, _failed_turns(study)
    theirs = Q(sender__in=study.agents) | Q(recipient__in=study.agents)
    rows = LogRow.objects.filter(theirs, team_id=study.team_id).exclude(status=Status.RECORD)
    for generation in list(studies.started_generations(study)):
        run = generation.run
        through = run.closed_seq or head_seq(study.team_id)
        messages = load_entries(rows.filter(seq__range=(after + 1, through)).order_by("seq"))
        after = through
        from_humans |= {e.body: None for e in messages if e.sender_type == MemberType.HUMAN}
        framing = [fragment["text"] for fragment in run.inherited or ()]
        read = read_transcript(
            study.team_id,
            _generation_name(plan, generation.step),
            messages,
            lineages=lineages,
            failed_turns=failed[run.pk],
            finished=run.status == Run.ENDED,
            injected=[*prompt_texts(run), *from_humans, *framing],
            inherited=inherited_texts(run),
            artefacts=list(run.notes.values_list("text", flat=True)),
        )
        yield generation.step, read


def _failed_turns(study: Study) -> Counter[int]:
    """By run. They are read from the log, since the chain does not cover a run's own count."""
    rows = LogRow.objects.filter(team_id=study.team_id, status=Status.RECORD, kind=FAILED_TURN)
    theirs = rows.filter(recipient__in=study.agents, recipient_channel="")
    return Counter(entry.details["run"] for entry in load_entries(theirs))


def _generation_name(plan: StudyPlan, step: int) -> str:
    return Sentence("Generation %(number)s", number=plan.position(step).generation)


def _replacement_remarks(sealed: Registration) -> Iterator[str]:
    if sealed.replaces:
        earlier = get_registration(sealed.team_id, studies.STUDY, sealed.replaces)
        old, new = (each.terms | {"criteria": each.criteria} for each in (earlier, sealed))
        changed = ", ".join(key for key in old | new if old.get(key) != new.get(key))
        anew = Sentence(
            "This is a new registration under the name of study %(seq)s.", seq=earlier.seq
        )
        how = (
            Sentence("These were changed: %(changed)s.", changed=changed)
            if changed
            else Sentence("The file is the same.")
        )
        yield Joined(" ", [anew, how])
