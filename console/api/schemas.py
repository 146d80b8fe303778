"""The answers' shapes, for the OpenAPI document. The tests hold real answers against them."""

from channels_core.schemas import Contact, InboxMessage, MemberInfo, MemberStatus
from control.schemas import ApprovalOutline, Lease, Work


class Briefing(MemberInfo, MemberStatus):
    team: str
    goal: InboxMessage | None
    contacts: list[Contact]
    leases: list[Lease]
    work: list[Work]
    approval_rules: list[ApprovalOutline]
