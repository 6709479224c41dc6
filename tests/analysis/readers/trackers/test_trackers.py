import json

import h5py
import numpy as np
import pandas as pd
import pytest
import zarr

from amoeboid.analysis.errors import InputError
from amoeboid.analysis.readers import read, summarise, survey
from amoeboid.cli import main
from tests.analysis.readers import exports
from tests.analysis.readers.exports import (
    DIVISION,
    DIVISION_EDGES,
    assert_same,
    lines,
    trackmate_xml,
    walks,
)


def test_xml_cuts_at_a_division_and_leaves_out_rejected_tracks_and_the_log(write):
    table = pd.concat([DIVISION, DIVISION[:2].assign(cell=8)])
    tracks = read(write(trackmate_xml(table, [*DIVISION_EDGES, (7, 8)], rejected=[8], interval=30), "a.xml"))
    assert tracks.cells["cell"].tolist() == ["7.1", "7.2", "7.3"]
    assert tracks.cells["parent"].tolist() == ["", "7.1", "7.1"]
    assert summarise(tracks)["mean_step_length"] == 2
    assert tracks.provenance.dropped == {"links at divisions and merges": 2, "untracked spots": 2}
    assert (tracks.units.length, tracks.units.frame_interval) == ("µm", 30)
    assert tracks.columns["area"].tolist() == [1, 2, 3, 4, 5, 6]
    assert "alice" not in repr(tracks.provenance)


def test_spots_table_is_cut_at_a_division_unless_the_edges_resolve_it(write):
    survivor = pd.concat([DIVISION, pd.DataFrame({"cell": 7, "frame": [4, 5], "x": [14.0, 15], "y": 0.0})])
    spots = write(lines(survivor, exports.TRACKMATE_HEAD, exports.TRACKMATE_ROW), "a_spots.csv")
    alone = read(spots)
    assert (alone.frame.tolist(), alone.lengths.tolist()) == ([0, 1, 4, 5], [2, 2])
    assert alone.provenance.dropped == {"points of dividing or merging tracks": 4}
    edges = pd.DataFrame([*DIVISION_EDGES, (4, 7), (7, 8)], columns=["SPOT_SOURCE_ID", "SPOT_TARGET_ID"])
    assert read([spots, write(edges, "a_edges.csv")]).lengths.tolist() == [2, 4, 2]


def test_cellprofiler_daughters_are_told_apart_by_their_parents(write):
    head = exports.cellprofiler(walks()).splitlines()[0]
    rows = ["1,1,0,0,0,1,0,0,0", "2,1,1,0,0,1,1,1,0", "3,1,9,0,0,1,2,1,0", "3,2,-9,0,0,1,2,1,0", "4,1,-8,0,0,1,3,2,0"]
    tracks = read(write("\n".join([head, *rows, ""])))
    assert (tracks.position[:, 0].tolist(), tracks.lengths.tolist()) == ([0, 1, 9, -9, -8], [2, 1, 2])


@pytest.mark.parametrize("as_workbook", [False, True])
def test_imaris_time_and_area_are_joined_by_spot(write, tmp_path, as_workbook):
    table = walks(dimensions=3)
    position = exports.IMARIS_HEAD + lines(table, "", exports.IMARIS_ROW)
    head = "\n{0}\n ==================== \n{0},Unit,Category,Time,TrackID,ID,\n"
    texts = {"Position": position} | {
        name: lines(
            table.assign(v=values, id=table.index + 1)[::-1],
            head.format(name),
            f"{{v}},{unit},Spot,{{frame}},1,{{id}},",
        )
        for name, unit, values in [("Time", "min", table.frame * 2.5), ("Area", "um^2", table.x), ("Speed", "um/s", 1)]
    }
    if as_workbook:
        with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
            for name, text in texts.items():
                pd.DataFrame([[*row.split(","), *[""] * 9][:9] for row in text.splitlines()]).to_excel(
                    book, sheet_name=name, header=False, index=False
                )
    else:
        for name, text in texts.items():
            write(text, f"a_Statistics/a_{name}.csv")
    found = survey(tmp_path)
    assert_same(found.tracks, table)
    assert found.tracks.units.frame_interval == 150
    np.testing.assert_array_equal(found.tracks.columns["area"], table.x)
    assert (found.tracks.measurements, found.tracks.measurement_units) == (["area", "Speed"], {"Speed": "um/s"})
    assert not found.skipped


def write_geff(folder, version):
    axes = [
        {"name": "t", "type": "time", "unit": "frame", "scale": 2, "scaled_unit": "minute"},
        *({"name": axis, "type": "space", "unit": "pixel", "scale": 0.5, "scaled_unit": "micrometer"} for axis in "yx"),
    ]
    group = zarr.create_group(folder, zarr_format=version, attributes={"geff": {"axes": axes, "directed": True}})
    arrays = {"nodes/ids": np.arange(1, 7, dtype="u8") * 10, "edges/ids": np.array(DIVISION_EDGES, "u8") * 10}
    properties = {"t": DIVISION.frame, "x": DIVISION.x, "y": DIVISION.y, "radius": np.arange(6.0)}
    arrays |= {f"nodes/props/{name}/values": np.asarray(values) for name, values in properties.items()}
    for name, values in (arrays | {"nodes/props/radius/missing": np.arange(6) == 0}).items():
        group.create_array(name, data=values)
    return folder


@pytest.mark.parametrize("version", [2, 3])
def test_geff_is_cut_at_divisions_and_scaled_as_its_axes_say(tmp_path, version):
    tracks = read(write_geff(tmp_path / "a.geff", version))
    assert (tracks.lengths.tolist(), tracks.position[:, 0].tolist()) == ([2, 2, 2], (DIVISION.x / 2).tolist())
    assert (tracks.units.length, tracks.units.frame_interval) == ("µm", 120)
    np.testing.assert_array_equal(tracks.columns["radius"], [np.nan, 1, 2, 3, 4, 5])


def test_geff_is_never_unpickled(tmp_path):
    path = write_geff(tmp_path / "a.geff", 2) / "nodes/ids/.zarray"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"filters": [{"id": "pickle"}]}))
    with pytest.raises(InputError, match="codec 'pickle'"):
        read(tmp_path)


def test_lineage_file_alone_asks_for_the_masks(write):
    with pytest.raises(InputError, match="mask TIFFs"):
        read(write("1 0 20 0\n2 21 30 1\n3 21 28 1\n", "res_track.txt"))


def test_cell_tracking_challenge_folder_is_read_beside_its_raw_images(write, tmp_path):
    import tifffile

    write("1 0 2 0\n2 3 3 1\n", "01_RES/res_track.txt")
    (tmp_path / "01").mkdir()
    for frame in range(4):
        image = np.zeros((30, 40), np.uint16)
        image[10:20, 5 + 2 * frame : 15 + 2 * frame] = 1 + (frame == 3)
        tifffile.imwrite(tmp_path / f"01_RES/mask{frame:03d}.tif", image)
        tifffile.imwrite(tmp_path / f"01/t{frame:03d}.tif", image + 5)
    summary = summarise(read(tmp_path))
    assert (summary["format"], summary["tracks"], summary["steps"]) == ("Cell Tracking Challenge", 2, 2)
    assert summary["mean_step_length"] == pytest.approx(2)
    assert summary["conditions"] == []
    assert read(tmp_path).cells["parent"].tolist() == ["", "1"]


def test_an_imaris_folder_gives_each_channel_and_says_nothing_of_position_files(write, tmp_path):
    table = walks(dimensions=3)
    write(lines(table, exports.IMARIS_HEAD, exports.IMARIS_ROW), "a_Position.csv")
    turned = exports.IMARIS_HEAD.replace("X,", "X Reference Frame,").replace("Y,", "Y Reference Frame,")
    write(lines(table.assign(x=-table.x), turned, exports.IMARIS_ROW), "a_Position_Reference_Frame.csv")
    head = "Intensity Max,Unit,Category,Channel,Time,TrackID,ID,\n"
    write(lines(table, head, "{x},,Spot,1,{frame},1,{n},\n{y},,Spot,2,{frame},1,{n},"), "a_Intensity_Max.csv")
    write(lines(table, "Velocity X,Velocity Y,Unit,Category,Time,ID\n", "1,{y},um/s,Spot,1,{n}"), "a_Velocity.csv")
    write("Track Length,Unit,Category,ID\n5,um,Track,1\n", "a_Track_Length.csv")
    found = survey(tmp_path)
    assert_same(found.tracks, table)
    assert (found.skipped, len(found.tracks.measurements)) == ([], 4)
    np.testing.assert_array_equal(found.tracks.columns["Intensity_Max Channel=2"], table.y)
    np.testing.assert_array_equal(found.tracks.columns["Velocity Y"], table.y)


def test_a_large_loss_is_said_first(write, tmp_path, capsys):
    crowd = walks(tracks=9).assign(cell=9)
    path = write(lines(pd.concat([walks(tracks=1), crowd]), exports.IMARIS_HEAD, exports.IMARIS_ROW))
    origin = read(path).provenance
    assert origin.loss.startswith("90% of the 110 rows of tracks.csv were left out")
    assert origin.notes[0] == origin.loss and "TrackMate" not in " ".join(origin.notes)
    main(["inspect", str(path)])
    assert capsys.readouterr().out.startswith(origin.loss)
    main(["run", "motion", str(path), "--no-figures", "--out", str(tmp_path / "out")])
    assert capsys.readouterr().err.startswith(f"Note: {origin.loss}")
    assert not read(walks()).provenance.loss


def test_mastodons_links_resolve_a_division(write):
    spots = write(exports.TABLES["Mastodon"](DIVISION), "Spot.csv")
    head = "Label,ID,Link target IDs,Link target IDs\n,,Source spot id,Target spot id\n,,,\n"
    links = write(head + "".join(f"a,{n},{a},{b}\n" for n, (a, b) in enumerate(DIVISION_EDGES)), "Link.csv")
    assert read([spots, links]).cells["parent"].tolist() == ["", "7.1", "7.1"]


@pytest.mark.parametrize("nobody", [0, -1, "own"])
def test_a_parent_column_names_mothers_whatever_it_writes_for_none(nobody):
    ids = np.repeat([0, 1, 2, 3], 2)
    parent = np.where(ids == 2, 1, ids if nobody == "own" else nobody)
    table = pd.DataFrame({"track": ids, "frame": [0, 1, 0, 1, 2, 3, 2, 3], "x": ids * 9.5, "y": 1, "parent_id": parent})
    assert read(table).cells["parent"].tolist() == ["", "", "1", ""]


@pytest.mark.parametrize(
    ("axis", "extra", "scale", "unit"),
    [({"scale": 0.5}, {"funtracks": {}}, 1, "file units"), ({"scale": 1, "unit": "micrometer"}, {}, 1, "µm")],
)
def test_geff_scales_that_change_nothing(tmp_path, axis, extra, scale, unit):
    axes = [{"name": "t", "type": "time"}, *({"name": name, "type": "space", **axis} for name in "yx")]
    zarr.open_group(write_geff(tmp_path / "a.geff", 2)).attrs["geff"] = {"axes": axes, "extra": extra}
    tracks = read(tmp_path)
    assert (tracks.position[:, 0].tolist(), tracks.length_unit) == ((DIVISION.x * scale).tolist(), unit)


def test_btrack_hdf5_with_dummies_a_filter_and_parents(tmp_path):
    coords = [[0, 99, 99, 0], [0, 1, 1, 0], [2, 3, 1, 0], [3, 5, 1, 0], [4, 6, 1, 0]]
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["objects/obj_type_1/coords"] = np.pad(coords, [(0, 0), (0, 1)]).astype("f4")
        file["objects/obj_type_1/properties/area"] = [1.0, 20, 21, 22, 23]
        group = file.create_group("tracks/obj_type_1")
        group.update(tracks=[0, -1, 1, 2, 3], map=[[0, 3], [3, 5]], LBEPR=[[4, 0, 2, 4, 4], [6, 3, 4, 4, 4]])
        group.attrs["f_expr"] = "area>=10"
    tracks = read(tmp_path / "a.h5")
    assert (tracks.frame.tolist(), tracks.position[:, 0].tolist()) == ([0, 2, 3, 4], [1, 3, 5, 6])
    assert (tracks.cells["parent"].tolist(), tracks.columns["area"].tolist()) == (["", "4"], [20, 21, 22, 23])
    assert tracks.provenance.dropped == {"dummy points": 1}


def test_xml_spots_may_differ_in_their_features_and_a_bad_number_is_named(write):
    text = trackmate_xml(pd.DataFrame({"cell": 1, "frame": range(4), "x": [1.5, 2, 4, 7], "y": 0.1, "z": 0}))
    uneven = text.replace(' AREA="2"', "").replace('AREA="3"', 'AREA=" 3e0 " SNR="Infinity"')
    tracks = read(write(uneven, "a.xml"))
    np.testing.assert_array_equal(tracks.columns["area"], [1, np.nan, 3, 4])
    assert tracks.position[:, 0].tolist() == [1.5, 2, 4, 7]
    for old, new, message in [
        ('AREA="3"', 'AREA="big"', "AREA of the element Spot 3 is 'big'"),
        ('FRAME="1" ', "", "FRAME of the element Spot 2 is missing"),
    ]:
        with pytest.raises(InputError, match=message):
            read(write(text.replace(old, new), "b.xml"))
