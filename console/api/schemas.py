"""The answers' shapes, for the OpenAPI document. The tests hold real answers against them."""

from channels_core.messages.results import Contact, Mail, MemberInfo, Situation
from control.schemas import ApprovalOutline, Lease, Work


class Briefing(MemberInfo, Situation):
    team: str
    goal: Mail | None
    contacts: list[Contact]
    leases: list[Lease]
    work: list[Work]
    approval_rules: list[ApprovalOutline]
