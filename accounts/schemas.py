from dataclasses import dataclass
from typing import Annotated

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from pydantic import Field, field_validator

from channels_core.i18n import Sentence
from channels_core.teams.spec import Name
from channels_core.text import quoted
from channels_core.validation import AnyCase, Strict, Text
from channels_core.vocabulary import Role


@dataclass
class Person:
    name: str
    role: Role
    password: Annotated[bool, Field(description="Whether they can sign in with one.")]
    sso: Annotated[bool, Field(description="Whether they can sign in through single sign-on.")]
    email: Annotated[str, Field(description="As the provider verified it when they connected.")]


@dataclass
class People:
    people: list[Person]


@dataclass
class Invitation:
    name: str
    role: Role
    email: str
    invited_by: str
    expires_at: int


@dataclass
class NewInvitation(Invitation):
    url: str


@dataclass
class Invitations:
    invitations: list[Invitation]


class Invitee(Strict):
    name: Name = Field(description="A new name, or a person who has no way to sign in yet.")
    role: Annotated[Role, AnyCase] | None = Field(None, description="Operator, for a new name.")
    email: Text = Field("", description="Only single sign-on with this verified address accepts.")

    @field_validator("email")
    @classmethod
    def _is_address(cls, email: str) -> str:
        try:
            if email:
                validate_email(email)
        except ValidationError:
            raise ValueError(
                Sentence("%(email)s is not an email address", email=quoted(email))
            ) from None
        return email
