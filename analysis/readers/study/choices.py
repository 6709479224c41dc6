"""Columns that the user chose, among tables that name theirs differently."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from ...errors import InputError
from ..tables import Table, has_column, named_roles


def meant_for_others(tables: Sequence[Table], chosen: Mapping[str, str]) -> list[dict[str, str]]:
    """Per table, the roles whose chosen column only other tables have, with its own column for each.

    A choice also rejects the other columns of the tables that it fits. So whoever takes `X_corrected` over `X` gets an
    error for a file that has only `X`.
    """
    found: list[dict[str, str]] = [{} for _ in tables]
    for role, name in chosen.items():
        fits = [not name or has_column(table, name) for table in tables]
        if not any(fits):
            continue
        rejected = {own.key for table, fit in zip(tables, fits, strict=True) if fit for own in table.names.values()}
        for table, fit, roles in zip(tables, fits, found, strict=True):
            if not fit and (column := _recognised(table).get(role)) and table.names[column].key not in rejected:
                roles[role] = column
    return found


def _recognised(table: Table) -> dict[str, str]:
    with suppress(InputError):
        return named_roles(table, {})
    return {}
