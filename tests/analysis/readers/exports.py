"""One set of tracks, written as each tracker documents its export."""

import json
import zipfile

import numpy as np
import pandas as pd


def walks(seed=0, tracks=4, frames=12, dimensions=2):
    """Tracks far apart, with staggered starts and a gap each: `cell, frame, x, y[, z]`."""
    rng = np.random.default_rng(seed)
    parts = []
    for cell in range(2, tracks + 2):
        frame = np.delete(np.arange(frames) + cell % 3 + 1, rng.integers(2, frames - 2))
        position = 100 * cell + rng.normal(size=(len(frame), dimensions)).cumsum(axis=0).round(4)
        parts.append(
            pd.DataFrame({"cell": cell, "frame": frame, **dict(zip("xyz", position.T.round(4), strict=False))})
        )
    return pd.concat(parts, ignore_index=True)


def assert_same(tracks, table):
    assert tracks.lengths.tolist() == table.groupby("cell", sort=False).size().tolist()
    np.testing.assert_array_equal(tracks.frame - tracks.frame.min(), table["frame"] - table["frame"].min())
    np.testing.assert_allclose(tracks.position, table.filter(["x", "y", "z"]), rtol=1e-12)


def lines(table, head, row, tail=""):
    """`row` is a format string over the table's columns and the row's number `n`."""
    rows = [row.format(n=n, **{"z": 0.0, **values}) for n, values in enumerate(table.to_dict("records"), 1)]
    return head + "".join(line + "\n" for line in rows) + tail


def by_frame(table):
    return table.sort_values(["frame", "cell"])


def trackmate_xml(table, edges=None, rejected=(), interval=1.0):
    spots = table.reset_index(drop=True)
    if edges is None:
        edges = [(n, n + 1) for n in np.flatnonzero(np.diff(spots["cell"]) == 0) + 1]
    row = '<Spot ID="{n}" name="ID{n}" FRAME="{frame}" POSITION_T="{t}" POSITION_X="{x}" POSITION_Y="{y}" POSITION_Z="{z}" AREA="{n}"/>'  # noqa: E501
    text = '<?xml version="1.0" encoding="UTF-8"?>\n<TrackMate version="7.11">\n<Log>by alice in /home/alice</Log>\n'
    text += '<Model spatialunits="µm" timeunits="sec">\n'
    text += lines(spots.assign(t=spots["frame"] * interval), "<AllSpots>\n", row, "</AllSpots>\n<AllTracks>\n")
    for cell in spots["cell"].unique():
        own = [edge for edge in edges if spots["cell"][edge[0] - 1] == cell]
        links = "".join(f'<Edge SPOT_SOURCE_ID="{b}" SPOT_TARGET_ID="{a}"/>\n' for a, b in own[::-1])
        text += f'<Track TRACK_ID="{cell}">\n{links}</Track>\n'
    kept = "".join(f'<TrackID TRACK_ID="{cell}"/>' for cell in spots["cell"].unique() if cell not in rejected)
    return f"{text}</AllTracks>\n<FilteredTracks>{kept}</FilteredTracks>\n</Model>\n</TrackMate>\n"


def simple_xml(table):
    row = '<detection t="{frame}" x="{x}" y="{y}" z="{z}" />'
    body = "".join(lines(own, "<particle>\n", row, "</particle>\n") for _, own in table.groupby("cell"))
    return f'<Tracks spaceUnits="pixel" frameInterval="1.0" timeUnits="frame">\n{body}</Tracks>\n'


def icy_xml(table):
    row, virtual = (
        '<detection t="{frame}" type="1" x="{x}" y="{y}" z="{z}"/>',
        '<detection t="0" type="2" x="0" y="0"/>',
    )
    body = "".join(lines(own, f'<track id="{id}">{virtual}', row, "</track>") for id, own in table.groupby("cell"))
    return f'<root><trackfile version="1"/><trackgroup description="a">{body}</trackgroup></root>'


def isbi_xml(table):
    body = simple_xml(table).splitlines()[1:-1]
    return "\n".join(["<root>", '<TrackContestISBI2012 SNR="1">', *body, "</TrackContestISBI2012></root>"])


def immunemap(table):
    points = table.reindex(columns=["frame", "x", "y", "z"], fill_value=1).groupby(table["cell"])
    return json.dumps([{"id": cell, "points": own.to_numpy().tolist(), "cellTypeName": "T"} for cell, own in points])


def mdf(table):
    row = "Point {n} {x} {y} {z} {frame}.0 1.0"
    body = "".join(lines(own, f"Cluster {cell}\nTrack 1\n", row) for cell, own in table.groupby("cell"))
    return f"MTrackJ 1.5.1 Data File\nAssembly 1\n{body}End of MTrackJ Data File\n"


def cellprofiler(table):
    objects = table.assign(number=table.groupby("frame").cumcount() + 1)
    parents = objects.groupby("cell")[["frame", "number"]].shift(fill_value=0).add_prefix("parent_")
    head = (
        "ImageNumber,ObjectNumber,Location_Center_X,Location_Center_Y,Location_Center_Z,TrackObjects_Label_50,"
        "TrackObjects_ParentImageNumber_50,TrackObjects_ParentObjectNumber_50,TrackObjects_TrajectoryX_50\n"
    )
    return lines(
        by_frame(objects.join(parents)), head, "{frame},{number},{x},{y},{z},{cell},{parent_frame},{parent_number},1"
    )


TRACKMATE_HEAD = (
    "LABEL,ID,TRACK_ID,POSITION_X,POSITION_Y,POSITION_Z,POSITION_T,FRAME\nLabel,Spot ID,Track ID,X,Y,Z,T,Frame\n"
    "Label,Spot ID,Track ID,X,Y,Z,T,Frame\n,,,(µm),(µm),(µm),(sec),\n"
)
TRACKMATE_ROW = "ID{n},{n},{cell},{x},{y},{z},{frame}.0,{frame}"
IMARIS_HEAD = "\nPosition\n ==================== \nPosition X,Position Y,Position Z,Unit,Category,Collection,Time,TrackID,ID,\n"  # fmt: skip  # noqa: E501
IMARIS_ROW = "{x},{y},{z},um,Spot,Position,{frame},100000000{cell},{n},"
MANUAL_HEAD = " ,Track n°,Slice n°,X,Y,Distance,Velocity,Pixel Value\n"

# Format name -> writer. Those in FLAT cannot hold a z.
TABLES = {
    "tidy table": lambda t: t.to_csv(index=False),
    "TrackMate spots": lambda t: lines(t.sample(frac=1, random_state=0), TRACKMATE_HEAD, TRACKMATE_ROW),
    "Imaris": lambda t: lines(by_frame(t), IMARIS_HEAD, IMARIS_ROW),
    "Fiji Manual Tracking": lambda t: lines(t, MANUAL_HEAD, "{n},{cell},{frame},{x},{y},-1,-1,{n}"),
    "MTrackJ points": lambda t: lines(
        t, "Nr,CID,TID,PID,x [µm],y [µm],z [µm],t [sec],D2R [µm]\n", "{n},{cell},1,{n},{x},{y},{z},{frame}0,NA"
    ),
    "ibidi table": lambda t: lines(t, "Zeile\tSpur\tBild\tRechts\tHoch\n", "{n}\t{cell}\t{frame}\t{x}\t{y}"),
    "trackpy": lambda t: lines(by_frame(t), "z,y,x,mass,frame,particle\n", "{z},{y},{x},{n},{frame}.000000,{cell}"),
    "CellProfiler": cellprofiler,
    "ilastik": lambda t: lines(
        by_frame(t),
        "frame,labelimageId,trackId,lineageId,Center_of_the_object_0,Center_of_the_object_1,Center_of_the_object_2\n",
        "{frame},{n},{cell},2,{x},{y},{z}",
        "1,99,-1,-1,5,5,0\n",
    ),
    "btrack": lambda t: lines(
        t,
        "ID t x y z parent root state generation dummy\n",
        "{cell} {frame} {x} {y} {z} {cell} {cell} 5 0 False",
        "2 0 1.0 1.0 7.0 2 2 5 0 True\n",
    ),
    "napari tracks": lambda t: lines(t, "track_id,t,z,y,x\n", "{cell}.0,{frame}.0,{z},{y},{x}"),
    "ultrack": lambda t: lines(t, "track_id,t,z,y,x,id,parent_track_id\n", "{cell},{frame},{z},{y},{x},{n},-1"),
    "MetaMorph": lambda t: lines(by_frame(t), "Elapsed Time,Object #,Frame #,X,Y\n", "00:00.0,{cell},{frame},{x},{y}"),
    "CELLMIA": lambda t: lines(t, "ID of track\ttime index\tcell row\tcell col\n", "{cell}\t{frame}\t{y}\t{x}"),
    "Mastodon": lambda t: lines(
        t,
        "Label,ID,Spot frame,Spot position,Spot position,Spot position,Spot track ID\n,,,X,Y,Z,\n,,,(µm),(µm),(µm),\n",
        "{n},{n},{frame},{x},{y},{z},{cell}",
    ),
    "Livecyte": lambda t: lines(
        t,
        "Experiment:,run\nFrame,Tracking ID,Lineage ID,Position X (µm),Position Y (µm),Pixel Position X (pixels)\n",
        "{frame},{cell},1,{x},{y},{n}",
    ),
    "Cell-ACDC": lambda t: lines(
        t,
        "frame_i,Cell_ID,is_cell_excluded,x_centroid,y_centroid,z_centroid\n",
        "{frame},{cell},0,{x},{y},{z}",
        "3,99,1,5,5,5\n",
    ),
    "Morpheus": lambda t: lines(
        t, "time\tcell.id\tcell.center.x\tcell.center.y\tcell.center.z\n", "{frame}00\t{cell}\t{x}\t{y}\t{z}"
    ),
    "table without a header": lambda t: lines(t, "", "{n} {cell} {frame}0 {x} {y} {z}"),
}
FORMATS = TABLES | {
    "TrackMate XML": trackmate_xml,
    "TrackMate simple XML": simple_xml,
    "MTrackJ": mdf,
    "Icy XML": icy_xml,
    "ISBI XML": isbi_xml,
    "Immunemap JSON": immunemap,
}
FLAT = ("Fiji Manual Tracking", "ibidi table", "MetaMorph", "CELLMIA", "Livecyte")

# Spots 1-2 are a mother, and 3-4 and 5-6 her daughters.
DIVISION = pd.DataFrame({"cell": 7, "frame": [0, 1, 2, 3, 2, 3], "x": [0.0, 1, 10, 12, -10, -13], "y": 0.0})
DIVISION_EDGES = [(1, 2), (2, 3), (3, 4), (2, 5), (5, 6)]


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path
