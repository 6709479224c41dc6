"""The strip that shows a job's progress, or why there is no result."""

from typing import Any

from dash import html

from amoeboid.analysis.errors import InputError
from amoeboid.workspace.dataset import Dataset
from amoeboid.workspace.job import Job, Status

from ..context import current_user, workspace
from ..server.responses import show_callback_error


def status_strip(prefix: str) -> html.Div:
    """Its buttons are `{prefix}-cancel` and `{prefix}-retry`."""
    return html.Div(
        [
            html.Span("Loading", id="status-message"),
            html.Progress(id="status-progress", max="1"),
            html.Button("Cancel", id=f"{prefix}-cancel", className="cancel"),
            html.Button("Try again", id=f"{prefix}-retry", className="retry"),
        ],
        className="status",
        role="status",
    )


def follow(dataset: Dataset, spec: dict[str, Any], trigger: object) -> tuple[Job, Status]:
    """Submit the job if it is new, and act on the strip's buttons."""
    retry = str(trigger).endswith("-retry") or workspace().was_given_up(dataset.job(spec), current_user())
    job = workspace().submit(dataset, spec, current_user(), retry=retry)
    if str(trigger).endswith("-cancel"):
        try:
            workspace().cancel(job, current_user())
        except InputError as refusal:  # the job goes on, and so must the page
            show_callback_error(refusal)
    return job, job.status()


def status_view(status: Status) -> dict[str, Any]:
    """The start of a view for assets/view.js, which asks again while it is `pending`."""
    progress = {"value": f"{status.fraction:.2f}" if status.fraction else None}
    updates = {"status-message": {"children": status.message}, "status-progress": progress}
    return {"state": status.state, "pending": status.pending, "updates": updates}
