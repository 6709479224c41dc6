from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from PIL import Image

from amoeboid.analysis.collective import (
    AlignmentOptions,
    BoundsOptions,
    MaxentOptions,
    ValidateOptions,
    alignment,
    bounds,
    maxent,
    sigma_from_image,
    validate,
)
from amoeboid.analysis.data import Provenance, Tracks
from amoeboid.analysis.errors import InputError, UnsuitableData
from amoeboid.analysis.kinematics import Steps
from amoeboid.analysis.models.maxent import Snapshots, moments
from amoeboid.analysis.simulate import XYSimulation, simulate_xy
from amoeboid.analysis.simulate.aligning import walkers


def joined(**movies):
    return Tracks.from_table(
        pd.concat(t.to_table()[["cell", "frame", "x", "y"]].assign(movie=n) for n, t in movies.items())
    )


@given(st.lists(st.floats(0, 6.28), min_size=2, max_size=5), st.integers(0, 2))
def test_bounds_are_the_extremes_over_the_undefined_directions(angles, undefined):
    known = np.exp(1j * np.array(angles))
    moves = np.append(3 * known, np.zeros(undefined))
    n = len(moves)
    steps = Steps(np.arange(n), np.zeros(n, int), np.zeros((n, 2)), np.column_stack([moves.real, moves.imag]))
    circle = np.exp(2j * np.pi * np.arange(120) / 120)
    totals = known.sum() + np.array([sum(free) for free in product(circle, repeat=undefined)])
    reached = np.column_stack([(np.abs(totals) ** 2 - n) / (n * (n - 1)), totals.real / n, totals.imag / n])
    tight, termwise = (Snapshots.of(steps, 0).box(tight) for tight in (True, False))
    assert np.array([tight.low, tight.high]) == pytest.approx(np.array([reached.min(0), reached.max(0)]), abs=1e-3)
    defined = [np.cos(a - b) for k, a in enumerate(angles) for b in angles[:k]]
    pairs = n * (n - 1) / 2
    expected = [(sum(defined) + sign * (pairs - len(defined))) / pairs for sign in (-1, 1)]
    assert [termwise.low[0], termwise.high[0]] == pytest.approx(expected)


def test_absent_cells_are_not_undefined_and_no_step_crosses_a_gap():
    frames = {"a": [0, 1, 2, 3], "b": [0, 1, 2], "c": [0, 1, 3]}
    table = pd.DataFrame([{"cell": c, "frame": t, "x": t, "y": 0.0} for c, own in frames.items() for t in own])
    snapshots = Snapshots.of(Steps.of(Tracks.from_table(table)), 0.5)
    assert (snapshots.cells.tolist(), snapshots.undefined_share, snapshots.box().n) == ([3, 2], 0, 2)


@pytest.mark.parametrize(("coupling", "field"), [(0, (0.5, 0)), (1, (0, 0)), (2, (0.3, -0.4))])
def test_xy_draws_have_the_models_moments_and_pass_the_consistency_test(coupling, field):
    tracks = simulate_xy(XYSimulation(cells=20, frames=4001, coupling=coupling, field_x=field[0], field_y=field[1]))
    tables, model = maxent(tracks, MaxentOptions(constraints="equality")).tables, moments(20, coupling, field)
    errors = np.sqrt(np.diag(model.covariance) / 4000)
    assert (np.abs(tables["bounds"]["lower"] - [model.C, *model.M]) < 4 * errors).all()
    check = tables["consistency"]
    assert (np.abs(check["data"] - model.covariance[0, 1:]) < check["high"] - check["low"]).all()
    assert (np.abs(check["data"] - check["model"]) < check["high"] - check["low"]).all()


def test_validate_recovers_the_xy_model_and_the_self_propelled_trends():
    inferred = validate(ValidateOptions(repeats=8)).tables["inferred"]
    xy = inferred.query("simulator == 'XY'")
    assert (np.abs(xy["J"] - xy["coupling"]) < 3 * xy["J_sd"]).all()
    assert (np.abs(xy["Hx"] - xy["cue"]) < 3 * xy["Hx_sd"]).all()
    free = inferred.query("simulator != 'XY' and sweep == 'coupling'")
    assert (np.diff(free["J"].iloc[::4]) > 0).all()
    assert (free["Hx"].abs() < 2 * free["Hx_sd"]).all()
    cued = inferred.query("simulator != 'XY' and sweep == 'cue'")
    assert (np.diff(cued["Hx"]) > 0).all() and (cued["Hy"] < 0).all()


def test_a_movie_does_not_depend_on_the_others():
    first, second = walkers(0, cells=30, frames=20), walkers(1, cells=40, frames=15, step=1)
    alone, together = maxent(joined(a=first)).tables, maxent(joined(a=first, b=second)).tables
    for name in ("solution", "bounds", "cases", "sigma", "consistency"):
        pd.testing.assert_frame_equal(together[name].query("movie == 'a'"), alone[name])


def test_zones_and_windows_find_where_and_when_a_cue_acts():
    tracks = walkers(0, lambda position, frame: 0.6 * (frame >= 30) * np.outer(position[:, 1] > 10, [1, 0]), cells=400)
    options = MaxentOptions(zones="-99,-99,99,8; 99,99,-99,12", window=25, window_step=34)
    windows = maxent(tracks, options).tables["windows"]
    assert windows[["zone", "first_frame"]].to_numpy().tolist() == [["1", 0], ["1", 34], ["2", 0], ["2", 34]]
    assert (windows["Hx"] > 0.7).tolist() == [False, False, False, True]


def test_equal_zones_share_out_every_step():
    tracks = walkers(0, cells=30, frames=20, dimensions=3)
    found = alignment(tracks, AlignmentOptions(split_parts=3, split_axis="z")).tables["verdict"]
    assert (len(found), found["steps"].sum()) == (3, 30 * 19)


def test_three_dimensions_have_81_cases_and_one_solution():
    cases = maxent(walkers(0, cells=30, frames=20, dimensions=3)).tables["cases"]
    assert (len(cases), cases["solution"].sum()) == (81, 1)
    assert cases.loc[cases["solution"], ["admissible", "signs_valid"]].all(axis=None)


def test_tracks_without_a_shared_clock_are_refused():
    with pytest.raises(UnsuitableData, match="which frame"):
        maxent(replace(walkers(0, cells=5), provenance=Provenance(shared_clock=False)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"zones": "1,2,3"}, "no rectangle"),
        ({"zones": "0,0,0,1"}, "no rectangle"),
        ({"zones": "0,0,nan,1"}, "no rectangle"),
        ({"zones": "0,0,1,1", "split_parts": 2}, "not both"),
        ({"split_parts": 2, "split_axis": "z"}, "no z"),
        ({"sigma": 1, "sigma_image": "cell.png"}, "not both"),
        ({"sigma_image": "cell.png"}, "pixel size"),
        ({"sigma_image": "missing.png", "image_pixel_size": 1}, "cannot be read"),
        ({"window": 2}, "window step"),
    ],
)
def test_bad_options_name_the_fix(options, message):
    with pytest.raises(InputError, match=message):
        maxent(walkers(0, cells=3, frames=300), MaxentOptions(**options))


@pytest.mark.parametrize(("name", "kind", "peak"), [("cell.png", np.uint8, 200), ("cell.tif", np.uint16, 5000)])
def test_sigma_from_an_image_has_its_closed_form(tmp_path, name, kind, peak):
    y, x = np.indices((15, 21))
    image = (peak * np.exp(-((x - 12) ** 2 + (y - 7) ** 2) / 10)).astype(kind)
    Image.fromarray(image).save(tmp_path / name)
    found = sigma_from_image(tmp_path / name, 0.5)
    assert found.sigma == pytest.approx(0.5 / (8 * np.sqrt(image.sum())), rel=0.1)
    assert found.centres.mean(axis=0) == pytest.approx([6.25, 3.75], abs=0.01)
    options = MaxentOptions(sigma_image=str(tmp_path / name), image_pixel_size=0.5)
    assert maxent(walkers(0, cells=5), options).tables["solution"]["sigma"].item() == found.sigma


@pytest.mark.parametrize(("shape", "message"), [((300, 10), "crop"), ((10, 10), "counts")])
def test_unusable_images_are_refused(tmp_path, shape, message):
    Image.fromarray(np.zeros(shape, np.uint8)).save(tmp_path / "cell.png")
    with pytest.raises(InputError, match=message):
        sigma_from_image(tmp_path / "cell.png", 1)


@pytest.mark.parametrize(
    ("preset", "expected"),
    [
        ("wound healing", (1.079794, 0.010664, 0)),
        ("high density zone 1", (0, 0, 0.005)),
        ("high density zone 2", (0, 0.451098, 0)),
        ("low density zone 1", (0, 0.072047, 0)),
        ("low density zone 2", (0, 0.560968, 0)),
    ],
)
def test_published_boxes(preset, expected):
    solution = bounds(BoundsOptions(preset=preset)).tables["solution"]
    assert solution[["J", "Hx", "Hy"]].to_numpy()[0] == pytest.approx(expected, abs=1e-6)


def test_typed_bounds_say_what_they_borrow_and_refuse_a_reversed_box():
    assert "N" in bounds(BoundsOptions(low="0,0,0", high="1,1,1")).warnings[0]
    with pytest.raises(InputError, match="lower bound"):
        bounds(BoundsOptions(low="1,0,0", high="0,1,1"))
