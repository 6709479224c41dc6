"""The tables that trackers write, each with the columns by which it is recognised and their roles."""

from dataclasses import replace

from ...data import FLAGS
from ...unit_names import PIXEL
from ..names import ANY_AXES, ANY_ROLES, FRAME, MOVIE, TRACK, axis_patterns, parse_name
from ..spots import Spots
from ..tables import Body, Companions, Layout, Table
from .cellprofiler import link_to_parents
from .challenge import LINEAGE, lineage_columns
from .imagej import offer_calibration
from .imaris import attach_statistic, is_statistic_of
from .trackmate import are_edges_of, attach_edges

_TRACKMATE = {
    "track": ("trackid",),
    "frame": ("frame",),
    "time": ("positiont", "t"),
    "spot": ("id", "spotid"),
    **axis_patterns("position@", "@"),
}
_NAPARI = {"track": ("trackid", "id"), "time": ("t",), **axis_patterns("@")}
_BRING_SPOTS = "Bring TrackMate's spots table (Tracks > Spots > Export to CSV) or its XML file."


def _read_flags(table: Table, body: Body, _: dict[str, str], spots: Spots) -> None:
    for flag, usual in FLAGS.items():
        if column := table.find(parse_name(flag).key):
            stated = body[column].truth()[body.rows[column].notna()]
            setattr(spots, flag, bool(stated.all() if usual else stated.any()))


def _name_by_order(table: Table, _: Body, roles: dict[str, str], spots: Spots) -> None:
    """Some programs' tables differ from any other only in the order of their columns."""
    place = {role: table.header.columns.index(column) for role, column in roles.items()}
    clock = place.get("frame", place.get("time"))
    if (place["track"], clock, place["x"], place["y"]) == (1, 2, 3, 4) and len(table.header.columns) == 5:
        spots.format = "ibidi table"
    elif (place["track"], place.get("time")) == (0, 1) and place["y"] < place["x"]:
        spots.format = "napari tracks"
    elif not table.header.named:
        spots.format = "table without a header"


_TABLE = Layout(name="table", needs=(), roles={**ANY_ROLES, "dummy": ("dummy",)}, guessed=True, finish=_name_by_order)

LAYOUTS = (
    Layout(
        name="tidy table",
        needs=("cell", "frame", "x", "y", "lengthunit"),
        roles={
            "track": ("cell",),
            "frame": ("frame",),
            "time": ("time",),
            "unit": ("lengthunit",),
            **axis_patterns("@"),
        },
        exact=True,
        finish=_read_flags,
    ),
    Layout(
        name="outline table",
        needs=("|".join(TRACK), "|".join(FRAME), "x", "y", "vertex(index|number)?"),
        roles={"track": TRACK, "frame": FRAME, **axis_patterns("@"), "vertex": ("vertex(index|number)?",)},
    ),
    Layout(
        name="TrackMate spots",
        needs=("trackid", "positionx|spotid", "positionx|x", "frame|positiont"),
        roles=_TRACKMATE,
        branches=True,
        companions=Companions(are_edges_of, attach_edges),
    ),
    Layout(
        name="TrackMate edges",
        needs=("spotsourceid|sourcespotid", "spottargetid|targetspotid"),
        refusal=f"is TrackMate's table of links (edges), which has no positions. {_BRING_SPOTS}",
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
            **axis_patterns("position@"),
        },
        derived=r"death|set\d+",
        companions=Companions(is_statistic_of, attach_statistic),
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
    ),
    Layout(
        name="Fiji Manual Tracking",
        needs=("trackno?", "sliceno?", "x", "y", "distance", "velocity"),
        roles={"track": ("trackno?",), "frame": ("sliceno?",), **axis_patterns("@")},
        length_unit=PIXEL,
        derived="distance",
        finish=offer_calibration,
    ),
    Layout(
        name="MTrackJ points",
        needs=("tid", "pid", "x", "y"),
        roles={"track": ("tid",), "cluster": ("cid",), "time": ("t",), "order": ("pid",), **axis_patterns("@")},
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
            **axis_patterns(".*locationcenter@", ".*areashapecenter@"),
        },
        length_unit=PIXEL,
        derived=".*(trackobjects|location|areashapecenter|boundingbox|metadata|number|group|children).*",
        finish=link_to_parents,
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
        roles={
            "track": ("trackid",),
            "frame": ("frame",),
            **axis_patterns("centeroftheobject@", "objectcenter@", axes="012"),
        },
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
    Layout(name="trackpy", needs=("particle", "frame", "x", "y"), roles={**ANY_ROLES, "track": ("particle",)}),
    Layout(
        name="MetaMorph",
        needs=("object", "frame", "x", "y"),
        roles={"track": ("object",), "frame": ("frame",), **axis_patterns("@")},
        derived="(?!.*intensity).*",
    ),
    Layout(
        name="CELLMIA",
        needs=("idoftrack", "timeindex", "cellrow", "cellcol"),
        roles={"track": ("idoftrack",), "frame": ("timeindex",), "x": ("cellcol",), "y": ("cellrow",)},
        length_unit=PIXEL,
        derived=".*(velocity|angle|track|motion|distance).*",
    ),
    Layout(name="tidy table", needs=("cell", "frame", "(centroid)?x", "(centroid)?y"), roles=ANY_ROLES),
    replace(_TABLE, needs=("|".join(ANY_AXES["x"]), "|".join(ANY_AXES["y"]))),
    # scikit-image numbers its axes (z,) y, x.
    replace(_TABLE, needs=("centroid2",), roles={**ANY_ROLES, **axis_patterns("centroid@", axes="210")}),
    replace(_TABLE, needs=("centroid1",), roles={**ANY_ROLES, **axis_patterns("centroid@", axes="10z")}),
    Layout(
        name="design table",
        needs=("file(name)?", "condition|repeat|movie|frameinterval|pixelsize"),
        refusal="is a design table, which lists files. Pass it with --design, or bring it together with them.",
    ),
    Layout(
        name=LINEAGE,
        needs=("label", "firstframe", "lastframe", "parent"),
        refusal="is the lineage file of the Cell Tracking Challenge format (label, first frame, last frame, parent), "
        "which has no positions. Bring its whole folder, with the mask TIFFs.",
        headerless=lineage_columns,
    ),
    _TABLE,
)
