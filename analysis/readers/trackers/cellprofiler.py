"""CellProfiler's table of objects."""

import numpy as np

from ..assembly import link_rows
from ..spots import Spots
from ..tables import Body, Table


def link_to_parents(table: Table, body: Body, roles: dict[str, str], spots: Spots) -> None:
    """CellProfiler names each object's predecessor by its image and its number there."""
    if not {"frame", "object", "parent_image", "parent_object"} <= roles.keys():
        return
    image = body[table.need("imagenumber")].numbers()
    number, parent_image, parent = (body[roles[role]].numbers() for role in ("object", "parent_image", "parent_object"))
    span = np.nan_to_num(np.fmax(number, parent)).max() + 1
    own = image * span + number
    spots.links = link_rows(table.name, own, np.column_stack([parent_image * span + parent, own]))
