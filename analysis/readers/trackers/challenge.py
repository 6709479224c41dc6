"""The Cell Tracking Challenge's lineage file, which lies beside the masks."""

import re
from dataclasses import replace

import numpy as np

from ...data import Array, Tracks
from ..assembly import parents_by_id, with_parents
from ..tables import Table

LINEAGE = "Cell Tracking Challenge"


def lineage_columns(name: str, rows: Array) -> tuple[str, ...]:
    if rows.shape[1] != 4:
        return ()
    label, first, last, parent = rows.T
    fits = len(set(label)) == len(label) and not (first > last).any() and np.isin(parent, [0, *label]).mean() > 0.9
    return ("label", "first frame", "last frame", "parent") if fits or re.search(r"(res|man)_track\.txt$", name) else ()


def with_lineage(tracks: Tracks, lineage: Table) -> Tracks:
    body = lineage.load()
    label, parent = body["label"].numbers(), body["parent"].numbers()
    notes = [f"{(parent > 0).sum():,} tracks have a parent in {lineage.name}; each is a track of its own."]
    if absent := len(set(label[label > 0]) - set(tracks.cells["cell"].astype(float))):
        notes.append(f"{absent:,} of its labels gave no track. Check that the folder holds every mask.")
    ids = tracks.cells["cell"]
    mothers = dict(zip(body["label"].ids(), body["parent"].ids(), strict=True))
    tracks = with_parents(tracks, parents_by_id(tracks, ids.to_numpy(), ids.map(mothers).to_numpy()))
    origin = tracks.provenance
    return replace(tracks, provenance=replace(origin, format=LINEAGE, notes=(*origin.notes, *notes)))
