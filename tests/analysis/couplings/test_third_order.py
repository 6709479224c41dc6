import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import scipy.signal
import scipy.special

from amoeboid.analysis.couplings.third_order import ThirdOrderOptions, third_order
from amoeboid.analysis.couplings.third_order.radial_shapes import radial_surfaces
from amoeboid.analysis.data import Tracks
from amoeboid.analysis.kinematics.moments import cells as batching
from amoeboid.analysis.numerics import mesh_shape, spread_directions
from amoeboid.analysis.numerics.harmonics import deformed
from amoeboid.analysis.simulate.tcells import TCellSimulation, simulate_tcells
from tests.analysis.dynamics.test_modes import in_rotated_lab

QUICK = ThirdOrderOptions(shape_map=False)
# Table 4's "Est." column, left half and then right.
ESTIMATES = [0.82, 0.45, 0.81, 0.02, 0.05, -0.07, -0.02, 0.16, 0.08, 1.07, 1.49, -0.08, 1.19, -0.18, -0.14, 0, 1.22]
ESTIMATES += [0.77, 0.19, -0.25, 0.1, 0.09, 0.31, 0.05, 0.01, -0.04, 0.01, 0.87, 1.07, 1.08, 0.43, 0.79, 1.05, 0.13]
ESTIMATES += [0.37, 0.24, -0.07]


def walkers(steps, **measurements):
    """Tracks alone, from steps (cells, frames, dimensions) and measurements (cells, frames)."""
    cell, frame = np.indices(steps.shape[:2]).reshape(2, -1)
    position = (steps.cumsum(axis=1) - steps).reshape(len(cell), -1)
    columns = dict(zip("xyz", position.T, strict=False)) | {name: own.ravel() for name, own in measurements.items()}
    return Tracks.from_table(pd.DataFrame({"cell": cell, "frame": frame, **columns}))


def persistent(rng, shape, memory=0.7):
    noise = rng.standard_normal((shape[0], shape[1] + 100, *shape[2:]))
    return scipy.signal.lfilter([np.sqrt(1 - memory**2)], [1, -memory], noise, axis=1)[:, 100:]


@pytest.fixture(scope="module")
def published(tcells):
    return third_order(tcells, ThirdOrderOptions(half_step="published")).tables


@pytest.fixture(scope="module")
def table4(reference_data, published):
    printed = pd.DataFrame(json.loads((reference_data / "tcells" / "expected.json").read_text())["table4"]).T
    return printed.join(published["tests"].set_index("quantity"))


def test_table_4(published, table4):
    assert table4["significant"].all()
    assert (np.sign(table4["estimate"]) == table4["paper_sign"]).sum() == 37
    assert sum(float(f"{ours:.2g}") == printed for ours, printed in table4[["p_adjusted", "paper_p"]].values) == 36
    assert published["tests"]["significant"].sum() == 38
    assert not published["chirality"]["significant"].any()
    assert set(table4.index[table4["agreeing"] < 10]) == {"xxx(s21,s21,s22*)", "xuu(s22,ds31*,ds31*)"}


def test_the_shape_map_explains_shape_and_not_motion(table4):
    moving = table4.index.str.contains("th|v1")
    assert np.corrcoef(table4["shape_map"], ESTIMATES)[0, 1] > 0.9
    assert (table4["shape_map"][moving].abs() < 0.25).sum() == 19
    assert (table4["shape_map"][~moving] > 0.3).sum() == 16


def test_tables_7_and_8(published):
    factors = published["shape_factors"].set_index("variable").loc[["s20", "s30", "s21", "s31", "s22", "s32", "s33"]]
    np.testing.assert_allclose(factors["factor"], [1.33, 3.05, 1.55, 1.95, 2.04, 0.54, 2.53], atol=0.2)
    np.testing.assert_allclose(factors["offset"][:2], [-0.023, 0.083], atol=0.02)
    fit = published["shape_fit"].groupby("variable")
    assert fit.size()[factors.index].tolist() == [8, 4, 6, 6, 6, 5, 4]
    linear = fit["coefficient"].first()[factors.index]
    np.testing.assert_allclose(linear, [1.02, 0.56, 0.66, 0.56, 0.63, 0.88, 0.51], atol=0.06)


def test_radial_surfaces_agree_with_a_fine_mesh():
    from scipy.spatial import ConvexHull

    amplitudes, directions = np.random.default_rng(0).normal(0, 0.06, 12), spread_directions(6000, 3)
    _, centroid, shape = mesh_shape(deformed(directions, amplitudes), ConvexHull(directions).simplices)
    found = radial_surfaces(amplitudes[None])
    np.testing.assert_allclose(found.shape[0], shape, atol=3e-4)
    assert found.radii[0, 2] == pytest.approx(np.linalg.norm(centroid), abs=3e-4)


def test_neither_the_labs_axes_nor_the_batches_matter(monkeypatch):
    tracks = simulate_tcells(TCellSimulation(cells=7, frames=60))
    first = third_order(tracks, QUICK).tables
    monkeypatch.setattr(batching, "BATCH_CELLS", 3)
    for name, table in third_order(in_rotated_lab(tracks), QUICK).tables.items():
        pd.testing.assert_frame_equal(table, first[name], rtol=1e-5, atol=1e-12)
    tests, functions = first["tests"].set_index("quantity"), first["functions"].set_index(["quantity", "lag"])
    assert functions["value"]["<s21 s31 | s32*>", 0] == pytest.approx(tests["value"]["xxx(s21,s31,s32*)"])


def test_a_size_that_sets_later_speed_is_found_at_its_delay():
    rng = np.random.default_rng(0)
    area, steps = persistent(rng, (30, 204)), persistent(rng, (30, 200, 2))
    options = replace(QUICK, measurements="area")
    assert not third_order(walkers(steps + 3, area=area[:, 4:]), options).tables["tests"]["significant"].any()
    tests = third_order(walkers(steps * np.exp(0.2 * area[:, 4:, None]), area=area[:, 4:]), options).tables["tests"]
    best = tests.loc[tests["t"].abs().idxmax()]
    assert best["significant"]
    assert (best["quantity"], best["reading"]) == (
        "xuu(area,vxy,vxy*)",
        "more area: velocity in the xy plane varies more",
    )

    echo = area[:, :-4] ** 2
    tracks = walkers(steps, area=area[:, 4:], echo=echo)
    functions = third_order(tracks, replace(QUICK, measurements="area,echo")).tables["functions"]
    curve = functions[functions["quantity"] == "<area area | echo>"].set_index("lag")["value"]
    assert curve.idxmax() == -4


def test_error_that_depends_on_the_state_is_recognised():
    rng = np.random.default_rng(0)
    size, other = (scipy.signal.lfilter([1], [1, -0.9], persistent(rng, (20, 1000), 0.9), axis=1) for _ in range(2))
    noisy = other + np.exp(0.3 * size / size.std()) * rng.standard_normal(size.shape)
    tracks = walkers(persistent(rng, (20, 1000, 2)), size=size, other=noisy)
    tests = third_order(tracks, replace(QUICK, measurements="size,other")).tables["tests"].set_index("quantity")
    row = tests.loc["xuu(size,dother,dother)"]
    assert row["t"] > 10 and not row["significant"]
    assert row["measurement_error"] == pytest.approx(1, abs=0.15)
    assert abs(row["effect_size"]) < 0.1


def test_a_flicker_that_all_cells_share_is_not_counted_once_per_cell():
    rng = np.random.default_rng(0)
    brightness = persistent(rng, (100, 100)) + 2 * persistent(rng, (1, 100), 0.9)
    tracks = walkers(persistent(rng, (100, 100, 2)), brightness=brightness)
    tests = third_order(tracks, replace(QUICK, measurements="brightness")).tables["tests"]
    plain = 2 * scipy.special.stdtr(99, -tests["t"].abs().max())
    assert plain * len(tests) < 0.05, "the plain t-test should be fooled here"
    assert not tests["significant"].any()
