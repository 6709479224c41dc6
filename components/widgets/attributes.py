"""The `data-*` attributes through which the scripts in assets/ find their elements."""

import json
from typing import Any


def data(**values: str) -> dict[str, Any]:
    return {f"data-{name}": value for name, value in values.items()}


def change(dataset_id: str, action: str, **message: Any) -> dict[str, Any]:
    """For a button that sends this to `server/changes.py`."""
    return data(change=json.dumps([dataset_id, action, message]))
