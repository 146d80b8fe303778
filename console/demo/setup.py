"""`serve --demo`: the team, its tokens, and the thread that plays it."""

import asyncio
from pathlib import Path
from threading import Thread

from django.conf import settings
from django.db import transaction

from accounts.services.welcome import sign_in_url
from channels_core.errors import Conflict
from channels_core.log.transaction import open_log
from channels_core.models import Team, Token
from channels_core.team_changes import create_team
from channels_core.teams.roster import current_roster, find_team, server_actor
from channels_core.teams.team_file import read_team
from channels_core.tokens import issue_token, revoke_token
from channels_core.vocabulary import HARNESS, MemberType, Role
from console.demo.model import register_scripted_model

TEAM = "demo"
_BUSIEST_AGENT = "backend"
_LABEL = "demo script"


@transaction.atomic
def prepare() -> dict[str, str]:
    """Create the team, once, and replace the scripts' tokens. Returns them by member."""
    ours = Token.objects.filter(member__team__name=TEAM, label=_LABEL, issued_by=HARNESS)
    scripted = set(ours.values_list("member__name", flat=True))
    team = Team.objects.filter(name=TEAM).first()
    if team is None:
        spec = read_team(Path(__file__).with_name("team.yaml").read_text())
        team = create_team(spec)
        _progress_file().unlink(missing_ok=True)
        scripted = {name for name, one in spec.members.items() if one.type is not MemberType.HUMAN}
    elif not scripted:
        raise Conflict(
            f"Your own team is named {TEAM!r}, and scripts must not speak for its agents. "
            "Serve without --demo, or set another FIVEWIRE_HOME."
        )
    server = server_actor(team.pk)
    with open_log(team.pk) as log:
        for token_id in list(ours.filter(revoked_at=None).values_list("pk", flat=True)):
            revoke_token(log, server, token_id)
        present = [name for name in log.roster.spec.members if name in scripted]
        return {name: issue_token(log, server, name, _LABEL) for name in present}


def welcome() -> list[str]:
    members = current_roster(find_team(TEAM).pk).spec.members
    lines = ["The team 'demo' is scripted: no model runs. Its sideways channel is yours."]
    admins = [name for name, member in members.items() if member.role is Role.ADMIN]
    if admins:
        link = sign_in_url(TEAM, admins[0])
        if _BUSIEST_AGENT in members:
            link += f"?next=/teams/{TEAM}/agents/{_BUSIEST_AGENT}/"
        lines += ["Sign in with this link, which works once:", f"  {link}"]
    return lines


def start(url: str, tokens: dict[str, str]) -> None:
    """In a thread of the server, so that however the server ends, the scripts end with it."""

    async def play() -> None:
        from console.demo import samples  # here, to keep them out of start-up
        from console.demo.playback import Playback

        playback = Playback(url, tokens, _progress_file())
        await playback.restore_approvals()  # its requests wait until the server is up
        await samples.start_sample_pilot(TEAM)
        await asyncio.gather(playback.run(), samples.start_hosted_samples(TEAM))

    register_scripted_model()
    Thread(target=lambda: asyncio.run(play()), name="demo", daemon=True).start()


def _progress_file() -> Path:
    return Path(settings.HOME, "demo-moves")
