"""The trackers' table layouts, as data.

Every pattern is matched in full against a column's key: its name in lower case, without unit, spaces or punctuation.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ..errors import InputError
from ..unit_names import PIXEL

Patterns = tuple[str, ...]
# What a table without tracks of its own can add to those beside it.
Companion = Literal["", "statistic", "edges", "design"]


class NoTracks(InputError):
    """The file is something else than tracks. Beside files that are, it is skipped."""


@dataclass(frozen=True, kw_only=True)
class Layout:
    name: str
    needs: Patterns  # recognises the layout: each must match a column
    roles: Mapping[str, Patterns] = field(default_factory=dict)  # each role's names, best first
    length_unit: str = ""  # where the format fixes it
    derived: str = ""  # columns that are not measurements of the cell, beyond `BOOKKEEPING`
    branches: bool = False  # a dividing cell's daughters keep its ID
    guessed: bool = False  # the names are common words, so the result is checked for sense
    refusal: str = ""  # for tables without tracks: what this is, and what to bring instead
    companion: Companion = ""


def _axes(*templates: str, axes: Sequence[str] = "xyz") -> dict[str, Patterns]:
    """The patterns of x, y and z, from templates in which `@` stands for the axis."""
    return {role: tuple(t.replace("@", axis) for t in templates) for role, axis in zip("xyz", axes, strict=True)}


_NUMBERED = "(n|no|nr|num|number|index|id)?"
TRACK = (
    *("trackid", "trackletid", "idoftrack", f"track{_NUMBERED}", f"traj(ectory)?{_NUMBERED}", f"particle{_NUMBERED}"),
    *(f"cell{_NUMBERED}", "tid", "id", f"object{_NUMBERED}", "label"),
)
FRAME = (f"frame{_NUMBERED}", f"slice{_NUMBERED}", "time(index|point|step|samplen)", "image(number|index)")
TIME = ("time", "t", "positiont", "timestamp", "elapsedtime")
MOVIE = (f"movie({_NUMBERED}|name)", f"video({_NUMBERED}|name)", "fov|fieldofview", "file(name)?", "well(id)?")
# Any layout may have had these columns added.
SHARED_ROLES: dict[str, Patterns] = {
    "movie": MOVIE,
    "condition": ("condition", "treatment"),
    "repeat": ("repeat", "replicate"),
    **{f"uropod_{axis}": (f"uropod{axis}",) for axis in "xyz"},
}
_CENTRE = "(position|pos|centroid|center|centre|location|coord|coordinate)"
_ANY_AXES = _axes("@", f"{_CENTRE}@", f"@{_CENTRE}", "@m")
_ANY = {"track": TRACK, "frame": FRAME, "time": TIME, **_ANY_AXES}
_TRACKMATE = {
    "track": ("trackid",),
    "frame": ("frame",),
    "time": ("positiont", "t"),
    "spot": ("id", "spotid"),
    **_axes("position@", "@"),
}
_NAPARI = {"track": ("trackid", "id"), "time": ("t",), **_axes("@")}
_BRING_SPOTS = "Bring TrackMate's spots table (Tracks > Spots > Export to CSV) or its XML file."

# IDs, clocks, other copies of the position, and what the tracker worked out from the track itself.
BOOKKEEPING = "|".join(
    [
        *TRACK,
        *FRAME,
        *TIME,
        *MOVIE,
        r"(.*(spot|node|lineage|original|component|image|label|seg|track|unique))?id|(.*column|unnamed|indexlevel)\d+",
        r"index|line|nr|row|parent.*|root|generation|dummy|visibility|.*colou?r|dt|frameinterval|sharedclock|driftremoved|",
        rf"(wtd)?(frame|[xyz])|{_CENTRE}[xyz012]|[xyz]{_CENTRE}|(bbox|boundingbox).*|ellipse(center)?[xy]0",
        r"(velocity|speed|displacement|delta)[xyz]?|[dv][xyz]",
    ]
)

LAYOUTS = (
    Layout(
        name="tidy table",
        needs=("cell", "frame", "x", "y", "lengthunit"),
        roles={"track": ("cell",), "frame": ("frame",), "time": ("time",), "unit": ("lengthunit",), **_axes("@")},
    ),
    Layout(
        name="outline table",
        needs=("|".join(TRACK), "|".join(FRAME), "x", "y", "vertex(index|number)?"),
        roles={"track": TRACK, "frame": FRAME, **_axes("@"), "vertex": ("vertex(index|number)?",)},
    ),
    Layout(name="TrackMate spots", needs=("trackid", "positionx", "frame|positiont"), roles=_TRACKMATE, branches=True),
    Layout(name="TrackMate spots", needs=("trackid", "spotid", "x", "frame"), roles=_TRACKMATE, branches=True),
    Layout(
        name="TrackMate edges",
        needs=("spotsourceid|sourcespotid", "spottargetid|targetspotid"),
        refusal=f"is TrackMate's table of links (edges), which has no positions. {_BRING_SPOTS}",
        companion="edges",
    ),
    Layout(
        name="TrackMate tracks",
        needs=("trackid", "numberspots|numberofspotsintrack|nspots"),
        refusal=f"is TrackMate's table of tracks: a summary per track, with no positions over time. {_BRING_SPOTS}",
    ),
    Layout(
        name="Imaris",
        needs=("positionx", "positiony", "trackid|parent", "time|timeindex|birth"),
        roles={
            "track": ("trackid", "parent"),
            "frame": ("timeindex", "time"),
            "time": ("birth", "time"),
            "spot": ("id",),
            "unit": ("unit",),
            "movie": (*MOVIE, "originalimagename"),
            **_axes("position@"),
        },
        derived=r"death|set\d+",
        branches=True,
    ),
    Layout(
        name="untracked spots",
        needs=("positionx", "id", "collection|quality"),
        refusal="has positions but no track column (TrackID): these spots were never tracked, and ID numbers single "
        "spots. Track them, and export the positions again.",
    ),
    Layout(
        name="Imaris statistic",
        needs=("unit", "category", "id"),
        refusal="is an Imaris statistic, such as Time or Area, with no positions. Bring the Position file or sheet; "
        "the Time file beside it then gives the frame interval.",
        companion="statistic",
    ),
    Layout(
        name="Fiji Manual Tracking",
        needs=("trackno?", "sliceno?", "x", "y", "distance", "velocity"),
        roles={"track": ("trackno?",), "frame": ("sliceno?",), **_axes("@")},
        length_unit=PIXEL,
        derived="distance",
    ),
    Layout(
        name="MTrackJ points",
        needs=("tid", "pid", "x", "y"),
        roles={"track": ("tid",), "cluster": ("cid",), "time": ("t",), "order": ("pid",), **_axes("@")},
        derived="(?!i$).*",
    ),
    Layout(
        name="MTrackJ tracks",
        needs=("tid", "points"),
        refusal="is MTrackJ's summary per track, with no positions. Bring its Points table or the .mdf file.",
    ),
    Layout(
        name="CellProfiler",
        needs=("imagenumber", ".*trackobjectslabel.*", ".*(location|areashape)centerx"),
        roles={
            "track": (".*trackobjectslabel.*",),
            "frame": ("(image)?groupindex", "imagenumber"),
            "movie": (*MOVIE, "(image)?groupnumber"),
            "object": ("objectnumber",),
            "parent_image": (".*trackobjectsparentimagenumber.*",),
            "parent_object": (".*trackobjectsparentobjectnumber.*",),
            **_axes(".*locationcenter@", ".*areashapecenter@"),
        },
        length_unit=PIXEL,
        derived=".*(trackobjects|location|areashapecenter|boundingbox|metadata|number|group|children).*",
        branches=True,
    ),
    Layout(
        name="CellProfiler without positions",
        needs=("imagenumber", ".*trackobjectslabel.*"),
        refusal="is a CellProfiler table without positions: TrajectoryX and TrajectoryY are displacements. Export "
        "Location_Center_X and Location_Center_Y too (ExportToSpreadsheet).",
    ),
    Layout(
        name="CellProfiler without tracks",
        needs=("imagenumber", "objectnumber|.*executiontime.*"),
        refusal="is a CellProfiler table without tracks. Add TrackObjects, and bring the tracked objects' table.",
    ),
    Layout(
        name="ilastik",
        needs=("frame", "labelimageid", "trackid"),
        roles={"track": ("trackid",), "frame": ("frame",), **_axes("centeroftheobject@", "objectcenter@", axes="012")},
        length_unit=PIXEL,
        derived=".*(center|terminal).*",
    ),
    Layout(
        name="btrack",
        needs=("id", "t", "x", "y", "root"),
        roles={**_NAPARI, "dummy": ("dummy",)},
        derived="state",
    ),
    Layout(name="ultrack", needs=("trackid", "t", "x", "y", "parenttrackid"), roles=_NAPARI),
    Layout(name="trackpy", needs=("particle", "frame", "x", "y"), roles={**_ANY, "track": ("particle",)}),
    Layout(
        name="MetaMorph",
        needs=("object", "frame", "x", "y"),
        roles={"track": ("object",), "frame": ("frame",), **_axes("@")},
        derived="(?!.*intensity).*",
    ),
    Layout(
        name="CELLMIA",
        needs=("idoftrack", "timeindex", "cellrow", "cellcol"),
        roles={"track": ("idoftrack",), "frame": ("timeindex",), "x": ("cellcol",), "y": ("cellrow",)},
        length_unit=PIXEL,
        derived=".*(velocity|angle|track|motion|distance).*",
    ),
    Layout(name="tidy table", needs=("cell", "frame", "(centroid)?x", "(centroid)?y"), roles=_ANY),
    Layout(
        name="table",
        needs=("|".join(_ANY_AXES["x"]), "|".join(_ANY_AXES["y"])),
        roles={**_ANY, "dummy": ("dummy",)},
        guessed=True,
    ),
    # scikit-image numbers its axes (z,) y, x.
    Layout(name="table", needs=("centroid2",), roles={**_ANY, **_axes("centroid@", axes="210")}, guessed=True),
    Layout(name="table", needs=("centroid1",), roles={**_ANY, **_axes("centroid@", axes="10z")}, guessed=True),
    Layout(
        name="design table",
        needs=("file(name)?", "condition|repeat|movie|frameinterval|pixelsize"),
        refusal="is a design table, which lists files. Pass it with --design, or bring it together with them.",
        companion="design",
    ),
)
OWN_TABLE = LAYOUTS[0]  # as this package writes it: every name and label is meant as it stands
UNKNOWN = Layout(name="table", needs=(), roles=_ANY, guessed=True)


def recognise(keys: Sequence[str]) -> Layout:
    """The first layout that has all it needs among these keys."""
    for layout in LAYOUTS:
        if all(any(re.fullmatch(pattern, key) for key in keys) for pattern in layout.needs):
            return layout
    return UNKNOWN


def looks_like_header(keys: Sequence[str]) -> bool:
    return recognise(keys) is not UNKNOWN
