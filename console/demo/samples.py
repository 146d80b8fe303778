"""The demo's pilot, run and study. Each is started once, as a person would start it."""

import asyncio
import logging
from collections.abc import Callable
from pathlib import Path

from django.conf import settings
from django.db import connection

from agents.models import Run
from agents.schemas import NewRun
from agents.services.start import start_run
from channels_core.errors import Rejected
from channels_core.log.transaction import Log, open_log
from channels_core.teams.roster import Actor, find_team, server_actor
from channels_core.validation import parse
from console.demo.model import read_roundtable
from trials.models import Study
from trials.pilots.measures import MEASURES
from trials.schemas.pilots import NewPilot
from trials.selectors.pilots import team_pilots
from trials.services.pilots import start_pilot
from trials.services.studies import start_study
from trials.studies.plan import build_plan
from trials.studies.studyfile import read_study

logger = logging.getLogger(__name__)

# A goal is sent in its starter's name, which must not be the visitor's.
STARTER = "scripted-operator"
_DELAY_SECONDS = 3.0  # lets the opening steps play first


async def start_sample_pilot(team: str) -> None:
    await asyncio.to_thread(_start, team, _pilot)


async def start_hosted_samples(team: str) -> None:
    if settings.REDIS_URL:  # workers would take the turns, and the scripted model is not theirs
        return
    for sample in (_run, _study):
        await asyncio.sleep(_DELAY_SECONDS)
        await asyncio.to_thread(_start, team, sample)


def _start(team: str, sample: Callable[[Log], None]) -> None:
    try:
        with open_log(find_team(team).pk) as log:
            sample(log)
    except Rejected as rejection:  # the visitor has changed the team
        logger.info("The demo skipped a sample: %s", rejection.detail)
    finally:
        connection.close()


def _pilot(log: Log) -> None:
    if team_pilots(log.team_id):
        return
    criteria = {name: measure.default for name, measure in MEASURES.items()} | {"messages": 20}
    del criteria["seconds_to_acknowledge"]  # it times corrections, and only the visitor sends those
    # Wording is left out, so that the verdict need not wait for screening's download.
    terms = {"name": "scripted-sample", "period": "40s", "criteria": criteria, "wording": False}
    start_pilot(log, server_actor(log.team_id), parse(NewPilot, terms))


def _run(log: Log) -> None:
    if not Run.objects.filter(team_id=log.team_id, started_by=STARTER).exists():
        start_run(log, Actor(log.team_id, STARTER), parse(NewRun, read_roundtable().run))


def _study(log: Log) -> None:
    if not Study.objects.filter(team_id=log.team_id, started_by=STARTER).exists():
        file = read_study(Path(__file__).with_name("study.yaml").read_text())
        start_study(log, Actor(log.team_id, STARTER), build_plan(file))
