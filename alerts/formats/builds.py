"""What CI services share: one event about one workflow, pipeline or job."""

from typing import Literal

from alerts.formats.report import Alert, Report, hash_key

Outcome = Literal["failed", "passed", "undecided"]


def build_report(
    *,
    format: str,
    outcome: Outcome,
    repository: str,
    branch: str,
    commit: str,
    identity: tuple[object, ...],
    run: tuple[int | None, ...],
    name: str,
    body: str,
    labels: dict[str, str],
    url: str,
    ambiguous_name: bool = False,
    fork_runs: tuple[str, ...] = (),
    parent_run: str = "",
) -> Report:
    """`identity` stays the same from run to run of one job; `run` grows."""
    # Without a branch, only the commit keeps unrelated changes from clearing each other.
    scope = hash_key(format, *identity, "" if branch else commit)
    numbers = [f"{min(max(number or 0, 0), 2**64):020}" for number in run]
    report = Report(
        format,
        repository or format,
        branch=branch,
        commit=commit,
        complete_scopes=frozenset([scope] if outcome == "passed" else []),
        order="".join(numbers),
        order_prefix=numbers[0] if ambiguous_name else "",
        fork_runs=fork_runs,
        parent_run=parent_run,
    )
    if outcome == "failed":
        labels = {"repository": repository, "branch": branch, **labels}
        failure = Alert(
            type="build.failed",
            title=f"{name} failed on {branch}" if branch else f"{name} failed",
            severity="error",
            body=body,
            labels={key: value for key, value in labels.items() if value},
            fingerprint=scope,
            scope=scope,
            url=url,
        )
        report.alerts.append(failure)
    return report
