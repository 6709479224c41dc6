"""What a request's handler may reach: the workspace, its user's datasets, and addresses within the app."""

from typing import Any
from urllib.parse import urlencode

from flask import current_app, g

from amoeboid.analysis import as_text
from amoeboid.workspace.dataset import Dataset
from amoeboid.workspace.home import Workspace


def workspace() -> Workspace:
    found: Workspace = current_app.extensions["workspace"]
    return found


def current_user() -> str:
    return str(g.user)


def open_dataset(dataset_id: object, *, to_change: bool = False) -> Dataset:
    """Every id that comes from a browser goes through here. Raises `NoSuchDataset` unless the user may see it."""
    return workspace().dataset(dataset_id, current_user(), to_change=to_change)


def address(path: str = "", **query: Any) -> str:
    """An address in the app, under its URL prefix."""
    return f"{workspace().configuration.prefix}{path}{query_string(query)}"


def query_string(values: dict[str, Any]) -> str:
    return f"?{urlencode({name: as_text(value) for name, value in values.items()}, safe=',')}" if values else ""
