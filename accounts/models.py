"""Who may open the console."""

from django.db import models

from channels_core.models import Member, Token
from channels_core.teams.roster import Actor
from channels_core.vocabulary import HARNESS


class Account(models.Model):
    """One human member of one team. The same name in another team is another person."""

    # A token row that no secret matches. Deactivating a member revokes every token for good,
    # so the password, links and sessions below do not return with the member.
    credential = models.OneToOneField(Token, models.PROTECT, related_name="account")
    password = models.TextField(default="")  # a Django hash, or empty until one is set
    stamp = models.TextField(unique=True)  # sessions hold this; a new one ends them all
    # Who this is at the single sign-on provider. The address is only ever shown.
    issuer = models.TextField(default="")
    subject = models.TextField(default="", db_index=True)
    email = models.TextField(default="")

    class Meta:
        db_table = "console_account"

    @property
    def member(self) -> Member:
        return self.credential.member

    @property
    def actor(self) -> Actor:
        return Actor(self.member.team_id, self.member.name)


class Link(models.Model):
    """A one-time link. Without an account it is the setup link, which creates the first team."""

    digest = models.TextField(primary_key=True)
    account = models.ForeignKey(Account, models.CASCADE, null=True, related_name="links")
    at_start = models.BooleanField(default=False)  # printed by a starting server
    expires_at = models.BigIntegerField(db_index=True)
    used_at = models.BigIntegerField(null=True)
    issued_by = models.TextField(default=HARNESS)
    withdrawn = models.BooleanField(default=False)
    is_invitation = models.BooleanField(default=False)
    email = models.TextField(default="")  # the only address that may accept an invitation

    class Meta:
        db_table = "console_link"


class Attempts(models.Model):
    """Recent password attempts on one name, or from one address."""

    key = models.TextField(primary_key=True)
    count = models.IntegerField(default=0)
    expires_at = models.BigIntegerField(db_index=True)

    class Meta:
        db_table = "console_attempts"
