"""GitHub webhooks: workflow_run, workflow_job, check_run and ping."""

from alerts.formats.builds import Outcome, build_report
from alerts.formats.fields import Json, child, children, one_of, optional, required, text
from alerts.formats.report import Report, UnsupportedEvent, hash_key

_EVENTS = ("workflow_run", "workflow_job", "check_run")
_FAILURES = ("failure", "timed_out", "startup_failure")
_UNDECIDED = ("cancelled", "skipped", "neutral", "stale", "action_required", "waiting", "pending")
_CONCLUSIONS: dict[str, Outcome] = {
    "success": "passed",
    **dict.fromkeys(_FAILURES, "failed"),
    **dict.fromkeys(("", *_UNDECIDED), "undecided"),
}


def matches(data: Json) -> bool:
    return any(key in data for key in (*_EVENTS, "zen")) or (
        isinstance(data.get("sender"), dict) and "login" in data["sender"]
    )


def read(data: Json) -> Report:
    repository = text(child(data, "repository"), "full_name")
    if "zen" in data:
        return Report("github", repository or "github")
    if "workflow_job" in data:
        return _workflow_job(data, repository)
    # Deployment events carry the run that they belong to, but do not report its result.
    if "deployment" not in data:
        if "workflow_run" in data:
            return _workflow_run(data, repository)
        if "check_run" in data:
            return _check_run(data, repository)
    raise UnsupportedEvent("Only workflow_run, workflow_job, check_run and ping events are read.")


def _outcome(data: Json, run: Json) -> Outcome:
    # A click on "Re-run" or on a check's button repeats the old conclusion.
    repeated = text(data, "action") in ("rerequested", "requested_action")
    if required(run, "status", str) != "completed" or repeated:
        return "undecided"
    return one_of("conclusion", text(run, "conclusion"), _CONCLUSIONS)


def _body(run: Json, *details: str) -> str:
    return "\n".join(filter(None, [f"Conclusion: {text(run, 'conclusion')}", *details]))


def _workflow_run(data: Json, repository: str) -> Report:
    run = child(data, "workflow_run")
    workflow = text(child(data, "workflow"), "name") or text(run, "name") or text(run, "path")
    branch = text(run, "head_branch")
    head = text(child(run, "head_repository"), "full_name")
    if not head and text(run, "event").startswith("pull_request"):
        head = "deleted-fork"
    fork_runs: tuple[str, ...] = ()
    if branch and repository and head and head != repository:
        # A fork's "main" is not ours. The events of its jobs and checks do not say whose it is.
        branch = f"{head.partition('/')[0]}:{branch}"
        fork_runs = (
            hash_key(repository, "run", optional(run, "id", int)),
            hash_key(repository, "suite", optional(run, "check_suite_id", int)),
        )
    return build_report(
        format="github",
        outcome=_outcome(data, run),
        repository=repository,
        branch=branch,
        commit=text(run, "head_sha"),
        identity=("workflow", optional(run, "workflow_id", int) or workflow),
        run=(optional(run, "id", int), optional(run, "run_attempt", int)),
        name=workflow or "Workflow",
        body=_body(run, text(run, "display_title")),
        labels={"event": "workflow_run", "workflow": workflow},
        url=text(run, "html_url"),
        fork_runs=fork_runs,
    )


def _workflow_job(data: Json, repository: str) -> Report:
    job = child(data, "workflow_job")
    workflow, name = text(job, "workflow_name"), text(job, "name")
    failed_steps = [
        f"Failed step: {text(step, 'name')}"
        for step in children(job, "steps")
        if text(step, "conclusion") in _FAILURES
    ]
    return build_report(
        format="github",
        outcome=_outcome(data, job),
        repository=repository,
        branch=text(job, "head_branch"),
        commit=text(job, "head_sha"),
        identity=("job", workflow, name),
        run=(optional(job, "run_id", int), optional(job, "run_attempt", int)),
        name=" / ".join(filter(None, [workflow, name])) or "Job",
        body=_body(job, *failed_steps),
        labels={"event": "workflow_job", "workflow": workflow, "job": name},
        url=text(job, "html_url"),
        parent_run=hash_key(repository, "run", optional(job, "run_id", int)),
    )


def _check_run(data: Json, repository: str) -> Report:
    check = child(data, "check_run")
    suite, output, name = child(check, "check_suite"), child(check, "output"), text(check, "name")
    return build_report(
        format="github",
        outcome=_outcome(data, check),
        repository=repository,
        branch=text(suite, "head_branch"),
        commit=text(check, "head_sha"),
        identity=("check", optional(child(check, "app"), "id", int), name),
        run=(optional(suite, "id", int), optional(check, "id", int)),
        name=name or "Check",
        body=_body(check, text(output, "title"), text(output, "summary")),
        labels={"event": "check_run", "job": name},
        url=text(check, "html_url"),
        ambiguous_name=True,  # each workflow has a suite of its own, but is not named
        parent_run=hash_key(repository, "suite", optional(suite, "id", int)),
    )
