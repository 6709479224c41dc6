import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from amoeboid.analysis.data import AXES, HARMONICS, SHAPE_COLUMNS, Tracks
from amoeboid.analysis.dynamics import ModeSummaryOptions, modes
from amoeboid.analysis.errors import InputError, UnsuitableData
from amoeboid.analysis.kinematics import ModeOptions, comoving_frames, sectors_of
from amoeboid.analysis.simulate.tcells import TCellSimulation, simulate_tcells

SMALL = TCellSimulation(cells=3, frames=40, gaps=0.1)


def vector_columns(name, vectors):
    return {f"{name}_{axis}": values for axis, values in zip(AXES, vectors.T, strict=True)}


def in_rotated_lab(tracks, seed=0):
    turn = Rotation.random(rng=seed).as_matrix()
    columns = dict(tracks.columns)
    for name in ("uropod", "xaxis"):
        columns |= vector_columns(name, tracks.vectors(name) @ turn)
    return replace(tracks, position=tracks.position @ turn, columns=columns)


def reduced(tracks, *prefixes, dimensions=3):
    columns = {name: values for name, values in tracks.columns.items() if name.startswith(prefixes)}
    return replace(tracks, position=tracks.position[:, :dimensions], columns=columns)


def as_outlines(tracks):
    shapes = zip(SHAPE_COLUMNS[2], ("s2_0", "s2_1_re", "s3_0", "s3_1_re"), strict=True)
    flat = reduced(tracks, "uropod_x", "uropod_y", dimensions=2)
    return replace(flat, columns={**flat.columns, **{name: tracks.columns[source] for name, source in shapes}})


def assert_same_sectors(first, second):
    for one, other in zip(sectors_of(first).values(), sectors_of(second).values(), strict=True):
        np.testing.assert_allclose(np.hstack([one.x, one.w]), np.hstack([other.x, other.w]), atol=1e-9)


@pytest.mark.parametrize(("half_step", "column"), [("midpoint", "ours_midpoint"), ("published", "ours")])
def test_table_1(tcells, reference_data, half_step, column):
    summary = modes(tcells, ModeSummaryOptions(half_step=half_step)).tables["summary"].set_index("quantity")
    for name, entry in json.loads((reference_data / "tcells" / "expected.json").read_text())["table1"].items():
        if "cov" in name:
            name = f"{'imag ' if name.startswith('im') else ''}cov s2{name[-1]} s3{name[-1]}"
        row = summary.loc[name]
        assert [row["estimate"], (row["high"] - row["low"]) / 2] == pytest.approx(entry[column], rel=1e-3)


def test_each_level_of_data_has_its_sectors():
    def names(tracks, **options):
        sectors = sectors_of(tracks, ModeOptions(**options))
        return {m: " ".join(v.name for v in s.variables) + "*" * s.is_complex for m, s in sectors.items()}

    tracks = simulate_tcells(SMALL)
    assert names(tracks) == {0: "s20 s30 v0", 1: "s21 s31 th v1*", 2: "s22 s32*"}
    assert names(as_outlines(tracks)) == {0: "c2_even c3_even v0", 1: "c2_odd c3_odd th v1"}
    assert names(reduced(tracks, "uropod", "area"), measurements="area") == {0: "area v0", 1: "th v1*"}
    assert names(reduced(tracks)) == {0: "vz", 1: "vxy*"}
    assert names(reduced(tracks, dimensions=2)) == {1: "vxy*"}
    assert names(reduced(tracks, "area"), measurements="AREA") == {0: "area speed", 1: "vxy*"}


def test_sectors_do_not_depend_on_the_lab_axes():
    tracks = simulate_tcells(SMALL)
    assert_same_sectors(tracks, in_rotated_lab(tracks))


def test_shapes_measured_from_a_twisting_x_axis_are_rephased():
    tracks = simulate_tcells(replace(SMALL, gaps=0))
    frames = comoving_frames(tracks.position, tracks.vectors("uropod"), tracks.starts, tracks.vectors("xaxis"))
    angle = np.random.default_rng(0).uniform(-3, 3, len(frames))
    angle[tracks.starts[:-1]] = 0
    xaxis = np.cos(angle)[:, None] * frames[:, 0] + np.sin(angle)[:, None] * frames[:, 1]
    columns = dict(tracks.columns) | vector_columns("xaxis", xaxis)
    for ell, m in HARMONICS:
        if m:  # a feature at azimuth φ lies at φ − angle from the turned axis
            value = (columns[f"s{ell}_{m}_re"] + 1j * columns[f"s{ell}_{m}_im"]) * np.exp(-1j * m * angle)
            columns |= {f"s{ell}_{m}_re": value.real, f"s{ell}_{m}_im": value.imag}
    twisted = replace(tracks, columns=columns)
    assert_same_sectors(tracks, twisted)
    assert_same_sectors(tracks, Tracks.from_table(modes(twisted).tables["modes"]))


def test_a_transported_x_axis_is_kept_across_gaps():
    tracks = simulate_tcells(SMALL)
    given = tracks.columns["s2_1_re"] + 1j * tracks.columns["s2_1_im"]
    assert sectors_of(tracks)[1].x[:, 0] == pytest.approx(given, abs=1e-13)


def test_missing_uropods_are_counted():
    tracks = simulate_tcells(TCellSimulation(cells=2, frames=20))
    uropod = np.where(tracks.frame == 5, np.nan, tracks.columns["uropod_x"])
    result = modes(replace(tracks, columns={**tracks.columns, "uropod_x": uropod}))
    assert result.warnings[0].startswith("4 of 38 steps have no polarity axis")
    assert result.tables["summary"]["estimate"].notna().all()


def test_what_cannot_be_analysed_is_named():
    tracks = simulate_tcells(SMALL)
    with pytest.raises(UnsuitableData, match="no xaxis_x"):
        sectors_of(reduced(tracks, "uropod", "s"))
    with pytest.raises(UnsuitableData, match="uropod_x"):
        modes(reduced(tracks))
    with pytest.raises(InputError, match=r"no measurement 'size'. Choose from: area"):
        sectors_of(reduced(tracks, "area"), ModeOptions(measurements="size"))
