from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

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
