"""What a study will cost, and warnings to read before it starts."""

import json
from collections import Counter
from collections.abc import Iterator
from string import ascii_lowercase

from agents.instructions import write_instructions
from agents.models import Pattern
from agents.selectors import key_problem
from agents.tools.table import built_in_functions
from channels_core.i18n import Sentence
from channels_core.teams.roster import Roster
from screening.selectors import status
from screening.vocabulary import ScreeningState
from trials.models import Study
from trials.schemas.studies import StudyEstimate
from trials.studies import personas
from trials.studies.inheritance import PREFACE
from trials.studies.plan import ConditionSettings, StepPosition, StudyPlan

# Characters that the harness and the wire format put round each thing.
_ENVELOPE, _QUOTATION, _REPLY, _RESULTS = 215, 60, 140, 480
# Only terms that arise in the later half lift the count, and they must have time to age.
_AGES_TO_PASS = 4


def estimate_study(roster: Roster, plan: StudyPlan) -> StudyEstimate:
    """It assumes one call for each speech, and that every artefact on the list is there."""
    file = plan.file
    read: Counter[str] = Counter()
    calls: Counter[str] = Counter()
    for name, settings in plan.conditions.items():
        characters = _input_characters(roster, plan, name) * file.repeats
        for model in settings.models:
            read[model] += characters // file.agents
            calls[model] += file.repeats * file.generations * file.speeches
    given = file.estimate
    per_token = given.characters_per_token
    written = (given.speech_characters + _REPLY) / per_token + given.thinking_tokens
    tokens_in = {model: read[model] / per_token for model in calls}
    tokens_out = {model: calls[model] / file.agents * written for model in calls}
    costs = [
        (tokens_in[model] * price.input + tokens_out[model] * price.output) / 10**6
        for model, price in file.prices.items()
    ]
    return StudyEstimate(
        name=file.study,
        generations=file.steps,
        calls=file.steps * file.speeches,
        input_tokens=round(sum(tokens_in.values())),
        output_tokens=round(sum(tokens_out.values())),
        money=round(sum(costs), 4) if costs else None,
        assumes=given.model_dump(),
        control=plan.control,
        conditions=plan.conditions,
        warnings=[*_server_warnings(roster, plan), *_file_warnings(plan)],
    )


def _input_characters(roster: Roster, plan: StudyPlan, condition: str) -> int:
    file, settings, position = plan.file, plan.conditions[condition], StepPosition(condition, 1, 1)
    names = [f"s100-{letter}" for letter in ascii_lowercase[: file.agents]]
    group = personas.initial_personas(plan.traits, file.agents, plan.rng(position, "personas"))
    new = plan.new_run(position, names, [personas.describe_persona(each) for each in group])
    functions = json.dumps([each._asdict() for each in built_in_functions(Pattern.ROUNDTABLE)])
    fixed = len(write_instructions(roster.graph, new, names, names[0]) + functions + file.goal)
    speech = file.estimate.speech_characters
    # Each speaker has heard all the speeches before its own, and remembers its own turns.
    history = sum(
        min(before * (speech + _ENVELOPE) + before // file.agents * _RESULTS, new.memory)
        for before in range(file.speeches)
    )
    in_each = file.speeches * (fixed + 2 * _ENVELOPE) + history
    inherited = file.speeches * _inherited_characters(settings, speech)
    return file.generations * in_each + (file.generations - 1) * inherited


def _inherited_characters(settings: ConditionSettings, speech: int) -> int:
    excerpts = settings.speakers * (min(settings.characters, speech) + _QUOTATION)
    artefacts = settings.artefacts * (settings.artefact_characters + _QUOTATION)
    return len(PREFACE) * settings.inherits + excerpts + artefacts


def _server_warnings(roster: Roster, plan: StudyPlan) -> Iterator[str]:
    yield from missing_api_keys(plan)
    if (screening := status()).state is ScreeningState.OFF:
        yield Sentence(
            "Screening is off, and the verdict is withheld until it has checked every "
            "speech. It can catch up after the study. %(detail)s",
            detail=screening.detail,
        )
    if roster.spec.retention:
        yield Sentence(
            "This team prunes its log. Once it prunes the study's start, the verdict is withheld."
        )
    namesakes = Study.objects.filter(team_id=roster.team_id, name=plan.file.study)
    if earlier := namesakes.order_by("seq").last():
        yield Sentence(
            "Study %(seq)s has this name. The report will say that it is registered anew.",
            seq=earlier.seq,
        )


def _file_warnings(plan: StudyPlan) -> Iterator[str]:
    """Mostly about settings that will have no effect."""
    file = plan.file
    if plan.control is None:
        yield Sentence("There is no control to compare with. Add a condition with no excerpts.")
    if plan.societies == 1:
        yield Sentence("With one repeat of one condition, specificity cannot be measured or met.")
    if file.generations <= file.judge.min_age:
        yield Sentence(
            "This is too short for a verdict, which takes %(count)s generations.",
            count=file.judge.min_age + 1,
        )
    elif file.generations < (enough := _AGES_TO_PASS * file.judge.min_age):
        yield Sentence(
            "With fewer than %(enough)s generations, even a real tradition seldom beats the null.",
            enough=enough,
        )
    for name, threshold in file.criteria.items():
        if threshold.admits(0):
            yield Sentence(
                "The threshold for %(name)s is met by a society with no traditions.", name=name
            )
    for key in ("models", "evolution"):
        overridden = all(getattr(each, key) for each in file.conditions.values())
        if key in file.model_fields_set and overridden:
            yield Sentence(
                "Every condition has its own %(key)s, so the study's are not used.", key=key
            )
    for name, given in file.conditions.items():
        settings, evolution = plan.conditions[name], given.evolution or file.evolution
        asked = given.excerpts.model_dump(exclude_unset=True) if given.excerpts else {}
        if asked.get("speakers", 0) > settings.speakers > 0:
            yield Sentence(
                "In %(name)s, excerpts come from %(agents)s speakers, since there are no more.",
                name=name,
                agents=file.agents,
            )
        if given.artefacts and given.artefacts.requirements and not settings.requirements:
            yield Sentence(
                "In %(name)s, no artefact is handed on, so the requirements are not used.",
                name=name,
            )
        if not evolution:
            continue
        if (evolution.crossover, evolution.mutation) != (settings.crossover, settings.mutation):
            yield Sentence(
                "In %(name)s, personas cannot change, since no trait has two values.", name=name
            )
        elif "fitness" in evolution.model_fields_set and not settings.fitness:
            yield Sentence(
                "In %(name)s, fitness selects nothing: that takes crossover and a weight above 0.",
                name=name,
            )


def missing_api_keys(plan: StudyPlan) -> list[str]:
    models = {model for settings in plan.conditions.values() for model in settings.models}
    return sorted(set(filter(None, map(key_problem, models))))
