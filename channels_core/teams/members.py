from channels_core.models import Member


def member_names(team_id: int, **where: str) -> list[str]:
    """Those who have left too, since the log still holds their words."""
    return sorted(Member.objects.filter(team_id=team_id, **where).values_list("name", flat=True))
