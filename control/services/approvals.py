"""Asking a human about a tool call. An approval fits one exact call by one agent, once."""

import json

from channels_core import needs
from channels_core.errors import Conflict
from channels_core.i18n import Sentence
from channels_core.jobs.queue import schedule
from channels_core.log.transaction import Log, open_log
from channels_core.messages.notices import notify_members, reason_suffix
from channels_core.teams.roster import Actor
from channels_core.text import one_line
from channels_core.vocabulary import HARNESS, Role
from control.gate.approval_rules import MAX_ACTION_CHARACTERS, Action, format_action
from control.gate.masking import mask, masked
from control.models import Approval
from control.schemas import ApprovalInfo
from control.selectors import approval_status, describe_approval, find_approval
from control.tool_calls import Cause, Decision

NEED = "approval"
MAX_PENDING = 20


def check_approval(log: Log, agent: str, action: Action, awaited: int | None) -> Decision:
    """The gate's last check, since it uses an approval up. `awaited` is one being waited for."""
    same = Approval.objects.filter(team_id=log.team_id, digest=action.digest)
    last = same.order_by("-seq").first()
    if last is None:
        return _request(log, agent, action)
    _expire_if_due(log, last)
    if last.status == Approval.PENDING:
        return _waiting(last)
    if last.status == Approval.APPROVED:
        _end(log, last, Approval.USED, agent)
        return Decision(None, f"{last.decided_by} approved this call.", last.seq)
    if last.status == Approval.DECLINED and log.now < last.expires_at:
        reason = f"{last.decided_by} declined this call. Do not try it another way."
        return Decision(Cause.DECLINED, reason + reason_suffix(last.reason), last.seq)
    if last.status == Approval.EXPIRED and last.seq == awaited:
        return Decision(Cause.DECLINED, "Nobody decided on this call in time.", last.seq)
    return _request(log, agent, action)


def decide_approval(
    log: Log, actor: Actor, approval_id: int, *, approve: bool, reason: str = ""
) -> ApprovalInfo:
    log.roster.admit(actor, Role.OPERATOR)
    approval = find_approval(log.team_id, approval_id)
    if (status := approval_status(approval, log.now)) != Approval.PENDING:
        raise Conflict(
            Sentence(
                "Approval %(id)s is no longer pending: it is %(status)s.",
                id=approval_id,
                status=status,
            )
        )
    approval.decided_by, approval.reason = actor.name, reason
    approval.expires_at = log.now + log.roster.spec.approvals.timeout
    if approve:
        _set_status(log, approval, Approval.APPROVED, actor.name)
        _schedule_expiry(log, approval)
        notice = (
            f"{actor.name} approved {_title(approval)}. Repeat exactly that call; it passes once."
        )
    else:
        _end(log, approval, Approval.DECLINED, actor.name)
        notice = f"{actor.name} declined {_title(approval)}."
    notify_members(log, [approval.agent], notice + reason_suffix(reason))
    return describe_approval(approval)


def expire_approval(team_id: int, seq: int) -> None:
    with open_log(team_id) as log:
        _expire_if_due(log, find_approval(team_id, seq))


def _request(log: Log, agent: str, action: Action) -> Decision:
    pending = Approval.objects.filter(
        team_id=log.team_id, agent=agent, status=Approval.PENDING, expires_at__gt=log.now
    )
    if pending.count() >= MAX_PENDING:
        reason = f"This call needs approval, and {MAX_PENDING} of yours already wait. Try it later."
        return Decision(Cause.DECLINED, reason)
    if action.text is None:
        reason = "This call needs approval, and is over the 256 KiB that can be shown. Split it."
        return Decision(Cause.DECLINED, reason)
    # The log is for good, so the call itself, with any secret in it, stays out of it.
    tool = one_line(mask(action.tool))
    record = log.record("approval.requested", agent, agent, body=f"{agent} asks to run {tool}")
    approval = Approval.objects.create(
        team_id=log.team_id,
        seq=record.seq,
        agent=agent,
        digest=action.digest,
        tool=tool,
        action=action.text,
        why=action.rule.why,
        requested_at=log.now,
        expires_at=log.now + log.roster.spec.approvals.timeout,
    )
    needs.open_need(log, NEED, record.seq, agent)
    _schedule_expiry(log, approval)
    return _waiting(approval)


def _waiting(approval: Approval) -> Decision:
    reason = (
        f"This call needs a human's approval, and was put to one as request {approval.seq}. You "
        "will be told the decision; then repeat exactly this call. Do not try it another way."
    )
    return Decision(Cause.APPROVAL, reason + reason_suffix(approval.why), approval.seq)


def _schedule_expiry(log: Log, approval: Approval) -> None:
    key = f"{log.team_id}:{approval.seq}"
    schedule("approval", key, approval.expires_at, team_id=log.team_id, seq=approval.seq)


def _expire_if_due(log: Log, approval: Approval) -> None:
    if approval_status(approval, log.now) != approval.status:
        undecided = approval.status == Approval.PENDING
        _end(log, approval, Approval.EXPIRED, HARNESS)
        notice = f"Time ran out on {_title(approval)}. It is not approved."
        notify_members(log, [approval.agent], notice, quiet=not undecided)


def _end(log: Log, approval: Approval, status: str, author: str) -> None:
    approval.action = format_action(masked(json.loads(approval.action), 4 * MAX_ACTION_CHARACTERS))
    _set_status(log, approval, status, author)


def _set_status(log: Log, approval: Approval, status: str, author: str) -> None:
    approval.status = status
    approval.save()
    needs.close_needs(log, [approval.seq], NEED)
    title = one_line(
        f"{status.capitalize()}: {_title(approval)}.{reason_suffix(approval.reason)}", 800
    )
    log.record(f"approval.{status}", author, approval.agent, ref=approval.seq, body=title)


def _title(approval: Approval) -> str:
    return f"request {approval.seq}, to run {approval.tool}"
