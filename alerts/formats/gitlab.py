"""GitLab webhooks: pipeline and job events. Their variables are never read."""

import re

from alerts.formats.builds import Outcome, build_report
from alerts.formats.fields import Json, child, children, optional, required, text
from alerts.formats.report import Report, UnsupportedEvent

# The many other statuses are stages of waiting, or end without a result.
_OUTCOMES: dict[str, Outcome] = {"success": "passed", "failed": "failed"}
# However it was started, this is the branch's ordinary pipeline.
_ORDINARY_SOURCES = ("", "push", "web", "api")


def matches(data: Json) -> bool:
    return "object_kind" in data


def read(data: Json) -> Report:
    kind = required(data, "object_kind", str)
    if kind == "pipeline":
        return _pipeline(data)
    if kind == "build":
        return _job(data)
    raise UnsupportedEvent(f"Only pipeline and job events are read, not {kind!r:.60}.")


def _project(data: Json) -> tuple[str, str]:
    """The project's path and address. Older job events have only a `repository`."""
    project = child(data, "project")
    url = text(project, "web_url") or text(child(data, "repository"), "homepage")
    return text(project, "path_with_namespace") or re.sub(r"^\w+://[^/]*/", "", url), url


def _pipeline(data: Json) -> Report:
    pipeline = child(data, "object_attributes")
    project, project_url = _project(data)
    number, source = optional(pipeline, "id", int), text(pipeline, "source")
    jobs, branch = children(data, "builds"), text(pipeline, "ref")
    request = child(data, "merge_request")
    fork = optional(request, "source_project_id", int)
    if fork and fork != optional(child(data, "project"), "id", int):
        branch = f"project-{fork}:{branch}"  # a fork's "main" is not ours
    identity = ["pipeline", "" if source in _ORDINARY_SOURCES else source]
    if source == "parent_pipeline":
        # Child pipelines share a branch and need no name, so their jobs tell them apart.
        identity += [text(pipeline, "name") or str(sorted({text(job, "name") for job in jobs}))]
    # A retry keeps the pipeline's id but adds a job with a higher one.
    newest_job = max((optional(job, "id", int) or 0 for job in jobs), default=0)
    return build_report(
        format="gitlab",
        outcome=_OUTCOMES.get(required(pipeline, "status", str), "undecided"),
        repository=project,
        branch=branch,
        commit=text(pipeline, "sha"),
        identity=tuple(identity),
        run=(number, newest_job),
        name=text(pipeline, "name") or "Pipeline",
        body="\n".join(
            f"Failed job: {text(job, 'name')} ({text(job, 'failure_reason') or 'no reason given'})"
            for job in jobs
            if text(job, "status") == "failed" and not optional(job, "allow_failure", bool)
        ),
        labels={"event": "pipeline"},
        url=text(pipeline, "url") or f"{project_url}/-/pipelines/{number}",
    )


def _job(data: Json) -> Report:
    project, project_url = _project(data)
    number, name = optional(data, "build_id", int), text(data, "build_name")
    outcome = _OUTCOMES.get(required(data, "build_status", str), "undecided")
    if outcome == "failed" and optional(data, "build_allow_failure", bool):
        outcome = "undecided"
    return build_report(
        format="gitlab",
        outcome=outcome,
        repository=project,
        branch=text(data, "ref"),
        commit=text(data, "sha"),
        identity=("job", name),
        run=(optional(data, "pipeline_id", int), number),
        name=name or "Job",
        body=f"Reason: {text(data, 'build_failure_reason') or 'none given'}",
        labels={"event": "job", "job": name, "stage": text(data, "build_stage")},
        url=f"{project_url}/-/jobs/{number}",
    )
