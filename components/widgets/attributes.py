"""The `data-*` attributes through which the scripts in assets/ find their elements."""

from typing import Any


def data(**values: str) -> dict[str, Any]:
    return {f"data-{name}": value for name, value in values.items()}
