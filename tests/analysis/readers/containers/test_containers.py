import gzip

import h5py
import numpy as np
import pytest
import rdata
import scipy

from amoeboid.analysis.errors import InputError
from amoeboid.analysis.readers import ReadOptions, limits, read, survey
from tests.analysis.readers.exports import assert_same, walks


def as_array(table):
    """(cell, xy, frame)"""
    array = np.full((table.cell.nunique(), 2, table.frame.max() + 1), np.nan)
    array[table.cell - 2, :, table.frame] = table[["x", "y"]]
    return array


def save_matlab(path, version, **variables):
    if version == 5:
        scipy.io.savemat(path, variables, do_compression=True)
        return path
    with h5py.File(path, "w", userblock_size=512) as file:

        def store(name, value):
            if isinstance(value, dict):
                file.create_group(name).attrs["MATLAB_class"] = np.bytes_("struct")
                return [store(f"{name}/{key}", own) for key, own in value.items()]
            is_cell = value.dtype == object
            refs = [store(f"#refs#/{n}", own).ref for n, own in enumerate(value)] if is_cell else None
            data = np.array([refs], h5py.ref_dtype) if is_cell else np.atleast_2d(value).T
            file.create_dataset(name, data=data).attrs["MATLAB_class"] = np.bytes_("cell" if is_cell else "double")
            return file[name]

        for name, value in variables.items():
            store(name, value)
    with path.open("r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file")
    return path


@pytest.mark.parametrize("version", [5, 7.3])
def test_matlab_arrays_need_their_axes(tmp_path, version):
    table = walks()
    path = save_matlab(tmp_path / "a.mat", version, pos=as_array(table)[None], dt=np.array(2.0))
    for axes in (None, "TYX", "PNT"):
        with pytest.raises(InputError, match=r"a.mat:pos is an array of size 1 × 4 × 2 × 15.*--axes"):
            read(path, axes=axes)
    assert_same(read(path, axes="npt"), table)
    assert_same(read(path, axes="MNPT"), table)
    pairs = save_matlab(tmp_path / "b.mat", version, pos=as_array(table).reshape(2, 2, 2, -1))
    assert read(pairs, axes="MNPT").cells["movie"].tolist() == ["1", "1", "2", "2"]


def test_an_array_of_pairs_is_first_offered_as_movies_of_two_cells(tmp_path):
    rng = np.random.default_rng(0)
    pairs = rng.uniform(0, 500, (1, 7, 2, 1)) + rng.normal(0, 5, (2, 7, 2, 1)) + rng.normal(0, 0.3, (2, 7, 2, 30))
    path = save_matlab(tmp_path / "pairs.mat", 5, pos=pairs)
    offered = survey(path, ReadOptions()).inputs[0]["readings"]
    assert next(iter(offered.items())) == ("NMPT", "2 cells × 7 movies × 2 coordinates × 30 frames")
    assert all(words.endswith("30 frames") for words in offered.values())
    assert read(path, axes="NMPT").cells.groupby("movie").size().tolist() == [2] * 7


@pytest.mark.parametrize("version", [5, 7.3])
def test_matlab_matrices_structs_and_cell_arrays(tmp_path, version):
    table = walks()
    cells = np.empty(4, object)
    cells[:] = [own[["frame", "x", "y"]].to_numpy() for _, own in table.groupby("cell")]
    for value in (table.to_numpy(), {name: table[name].to_numpy(float) for name in table}, cells):
        assert_same(read(save_matlab(tmp_path / "a.mat", version, tracks=value)), table)


@pytest.mark.parametrize("compression", ["gzip", "bzip2", "xz", None])
def test_r_data_frames_and_lists_of_tracks(tmp_path, compression):
    table = walks()
    tracks = {str(cell): own[["frame", "x", "y"]].reset_index(drop=True) for cell, own in table.groupby("cell")}
    rdata.write_rds(tmp_path / "a.rds", table, compression=compression)
    rdata.write_rda(tmp_path / "a.rda", {"cells": tracks, "note": "Monday"}, compression=compression)
    assert_same(read(tmp_path / "a.rds"), table)
    assert_same(read(tmp_path / "a.rda"), table)


def test_what_expands_absurdly_is_refused(write, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "EXPANSION_FLOOR", 1000)
    monkeypatch.setattr(limits, "EXPANSION", 10)
    unwritten = save_matlab(tmp_path / "b.mat", 7.3)
    with h5py.File(unwritten, "a") as file:
        file.create_dataset("pos", (10**6, 10**6, 2), "f8", chunks=True).attrs["MATLAB_class"] = np.bytes_("double")
    nested = save_matlab(tmp_path / "a.mat", 5, inside={"pos": np.zeros((1000, 100))})
    for path in (nested, unwritten, write(gzip.compress(b"RDX3\nX\n\0\0\0\3" + bytes(10**6)), "a.rda")):
        with pytest.raises(InputError, match="bytes unpacked is more than the limit"):
            read(path)


def test_hdf5_never_leads_to_another_file(write, tmp_path):
    other = save_matlab(tmp_path / "other.mat", 7.3, pos=walks().to_numpy())
    path = save_matlab(tmp_path / "a.mat", 7.3)
    with h5py.File(path, "a") as file:
        file["pos"] = h5py.ExternalLink(other, "pos")
    with pytest.raises(InputError, match="holds no arrays of tracks"):
        read(path)
    with h5py.File(path, "a") as file:
        raw = file.create_dataset("raw", (4, 4), "u1", external=[(write(bytes(16), "raw.bin"), 0, 16)])
        raw.attrs["MATLAB_class"] = np.bytes_("uint8")
    with pytest.raises(InputError, match="values from other files"):
        read(path)


def test_cut_containers_are_named(tmp_path):
    rdata.write_rds(tmp_path / "a.rds", walks())
    matlab = [save_matlab(tmp_path / f"{version}.mat", version, pos=walks().to_numpy()) for version in (5, 7.3)]
    for path in (tmp_path / "a.rds", *matlab):
        path.write_bytes(path.read_bytes()[:-200])
        with pytest.raises(InputError, match=f"{path.name} is not a readable"):
            read(path)


@pytest.mark.parametrize("version", [5, 7.3])
def test_a_matrix_for_each_coordinate_is_one_array(tmp_path, version):
    array = as_array(walks())
    path = save_matlab(tmp_path / "cells.mat", version, xpos=array[:, 0], ypos=array[:, 1])
    with pytest.raises(InputError, match=r"xpos\+ypos is an array of size 4 × \d+ × 2"):
        read(path)
    assert read(path, axes="NTP").position.tolist() == walks()[["x", "y"]].to_numpy().tolist()


def test_time_and_cells_mixed_up_are_refused(tmp_path):
    random = np.random.default_rng(0)
    array = random.uniform(0, 500, (20, 2, 1)) + random.normal(size=(20, 2, 30)).cumsum(axis=-1)
    path = save_matlab(tmp_path / "cells.mat", 5, positions=array)
    assert len(read(path, axes="NPT").cells) == 20
    with pytest.raises(InputError, match="Time is probably another axis"):
        read(path, axes="TPN")
