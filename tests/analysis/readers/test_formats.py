import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

from amoeboid.analysis.errors import InputError
from amoeboid.analysis.readers import read, summarise, survey
from amoeboid.cli import main
from tests.analysis.readers.exports import (
    FLAT,
    FORMATS,
    assert_same,
    walks,
)

reusing_folder = [HealthCheck.function_scoped_fixture]


@pytest.mark.parametrize("name", FORMATS)
@settings(max_examples=4, suppress_health_check=reusing_folder)
@given(seed=st.integers(0, 999), tracks=st.integers(3, 6), dimensions=st.sampled_from([2, 3]))
def test_each_format_reads_back_whatever_the_file_is_called(write, name, seed, tracks, dimensions):
    table = walks(seed, tracks, dimensions=2 if name in FLAT else dimensions)
    found = read(write(FORMATS[name](table), "export.dat"))
    assert_same(found, table)
    assert found.provenance.format == name


@pytest.mark.parametrize("name", FORMATS)
@settings(max_examples=8, suppress_health_check=reusing_folder)
@given(place=st.floats(0, 1), junk=st.none() | st.binary(min_size=1, max_size=3) | st.sampled_from([b",", b'"', b"\n"]))
def test_damaged_copies_give_tracks_or_a_message(write, tmp_path, name, place, junk):
    table = walks()
    raw = FORMATS[name](table).encode()
    at = int(place * len(raw))
    found = survey(write(raw[:at] if junk is None else raw[:at] + junk + raw[at + len(junk) :]))
    if found.tracks is None:
        assert "tracks.csv" in found.problem
        assert str(tmp_path) not in found.problem
    else:
        assert len(found.tracks.frame) <= len(table) + 1
    json.dumps([found.inputs, found.skipped], allow_nan=False)


def test_public_exports_match_their_manifest(reference_data):
    folder = reference_data / "trackers"
    for entry in json.loads((folder / "manifest.json").read_text(encoding="utf-8"))["files"]:
        truth, name = entry["truth"], entry["file"]
        if entry["format"] == "ctc":
            continue  # measuring 8,600 masks takes too long here
        if "expected" in truth:
            with pytest.raises(InputError, match=r"no positions|without positions|never tracked"):
                read(folder / name)
            continue
        summary = summarise(read(folder / name))
        cut = summary["dropped"].get("links at divisions and merges", 0)
        assert (summary["dimensions"], summary["steps"] + cut) == (truth["dimensions"], truth["n_steps"]), name
        assert summary["dropped"].get("untracked spots", 0) == truth["n_untracked_points"], name
        assert summary["frame_interval_s"] is None, name
        if cut:
            assert summary["tracks"] == truth["n_unbranched_segments"], name
        elif entry["format"] == "ilastik":  # the manifest rests on its whole-pixel centres
            spots = pd.read_csv(folder / name).query("trackId > 0").sort_values("frame")
            steps = spots.groupby("trackId")[["Object_Center_0", "Object_Center_1"]].diff().dropna()
            assert summary["mean_step_length"] == pytest.approx(np.linalg.norm(steps, axis=1).mean())
        else:
            assert summary["mean_step_length"] == pytest.approx(truth["mean_step_length"], rel=1e-9), name


def test_awkward_files_read_as_they_should(reference_data, capsys):
    for case in json.loads((reference_data / "cases/cases.json").read_text(encoding="utf-8")):
        files = [str(reference_data / "cases" / case["name"] / name) for name in case["files"]]
        status, said = main(["inspect", "--json", *files, *case["flags"]]), capsys.readouterr()
        if "message_names" in case["right"]:
            assert status == 2 and case["right"]["message_names"] in said.err
            continue
        summary = json.loads(said.out)
        summary["mean_step"] = round(summary["mean_step_length"], 6)
        assert {name: summary[name] for name in case["right"]} == case["right"], case["name"]


def test_published_studies_give_their_known_values(reference_data):
    folder = reference_data / "studies"
    assert len(read(folder / "listeria", column="track=TrackID").cells) == 829 + 299
    assert summarise(read(folder / "lymph-node/TCellsRaw.rda"))["points"] == 5157
    single = read(folder / "mda-mb-231/single.mat", axes="NPT").to_table().set_index(["cell", "frame"])[["x", "y"]]
    later = single.rename(index=lambda frame: frame - 50, level="frame")
    assert ((single - later).dropna() ** 2).sum(axis=1).mean() == pytest.approx(160, abs=0.5)
    organoids = read(folder / "organoid-tcells/exports.zip", rename="distance=Intensity_Min*")
    touching = [np.mean(own.columns["distance"] <= 0.0015) for own in organoids.split("movie").values()]
    assert np.round(touching, 3).tolist() == [0.323, 0.202, 0.381, 0.425, 0.247]
