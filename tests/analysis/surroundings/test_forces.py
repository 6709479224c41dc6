import re
from dataclasses import replace

import numpy as np
import pytest
import scipy

import amoeboid
from amoeboid.analysis.models.forces.kernel import foretell
from amoeboid.analysis.models.linear import LinearLangevin
from amoeboid.analysis.numerics.lanes import DOUBLE_WIDTH
from amoeboid.analysis.simulate import Crowd, flawed
from amoeboid.analysis.simulate.forced import double_well, forced, ledge, round_wall, spring
from amoeboid.analysis.simulate.output import tracks_of
from benchmarks.jobs.forces import CASES

PER_FRAME = 600.0**2  # from µm/s², for the tracks of `forced`


def curve(run, coordinate="x"):
    force = run.tables["force"]
    return force[force["coordinate"] == coordinate]


def misfit(run, truth, coordinate="x", per_frame=PER_FRAME):
    """The curve's relative error, and the share of its points at which the band holds the truth."""
    at, value, low, high = curve(run, coordinate)[["at", "acceleration", "low", "high"]].to_numpy().T
    true = truth(at[:, None])[:, 0] / per_frame
    return np.linalg.norm(value - true) / np.linalg.norm(true), np.mean((low <= true) & (true <= high))


@pytest.fixture(scope="module")
def wells():
    return amoeboid.simulate("wells", cells=36, frames=100)


@pytest.fixture(scope="module")
def in_wells(wells):
    return amoeboid.forces(wells)


def test_the_filter_settles_on_the_variance_that_the_riccati_equation_gives():
    stiffness, friction, kicks, noise, rows = 0.2, 0.5, 3.0, 0.4, 60
    drift = np.array([[0, 1], [-stiffness, -friction]])
    flow, steady = scipy.linalg.expm(drift), np.diag([1 / stiffness, 1]) * kicks / (2 * friction)
    forecast = scipy.linalg.solve_discrete_are(flow.T, np.eye(2, 1), steady - flow @ steady @ flow.T, noise)
    zero, gap = np.zeros((rows, 1)), np.r_[-1, np.ones(rows - 1, int)]
    field = zero, np.full((rows, 1, 1), -stiffness), np.empty((0, 1, rows))
    dynamics = np.array([[friction]]), np.array([[kicks]]), np.array([noise]), np.array([0, 0, 0, 0, 0, 0, 1.0])
    scales = np.arange(1.0, DOUBLE_WIDTH + 1)  # each lane has kicks and noise of its own size
    lanes = (own[..., None] * scales**power for own, power in zip(dynamics, (0, 1, 1, 0), strict=True))
    variances = foretell((1.0,), zero, gap, gap > 0, zero, *field, *lanes, 2, 7)[1]
    assert variances[-1, 0] == pytest.approx(scales * (forecast[0, 0] + noise), rel=1e-4)


def test_an_exactly_simulated_spring_is_recovered_through_noise_and_coarse_frames():
    truth = LinearLangevin(A_x=np.array([[-0.2]]), A_v=np.array([[-0.8]]), D=np.array([[2.0]]), noise=np.array([[0.5]]))
    x = truth.simulate(np.arange(200), np.array([0, 200]), np.random.default_rng(0), 300)[0].real.swapaxes(0, 1)
    run = amoeboid.forces(tracks_of(np.dstack([x + 500, 50 * np.arange(300) + 0 * x[..., 0]]), np.nan))
    assert run.tables["parameters"]["estimate"].tolist() == pytest.approx([0.8, 4, 0.5**0.5], rel=0.06)
    assert misfit(run, lambda x: -0.2 * (x - 500), per_frame=1)[0] < 0.05
    assert run.tables["terms"]["term"].tolist() == ["a force of degree 1 along x"]
    along = curve(run)
    assert len(along) == len(run.tables["force"]) >= 20
    assert along["potential"].to_numpy() == pytest.approx(0.1 * (along["at"].to_numpy() - 500) ** 2, rel=0.1, abs=0.1)
    assert along["drift"].to_numpy() == pytest.approx(-(along["at"].to_numpy() - 500) / 4, rel=0.05, abs=0.03)


def test_a_double_well_is_found_with_its_own_terms_and_resting_places(in_wells):
    assert in_wells.tables["tests"][["quantity", "significant"]].to_numpy().tolist() == [["position", True]]
    assert in_wells.tables["terms"]["term"].tolist() == ["a force of degree 3 along x", "a force of degree 1 along y"]
    for error, covered in (misfit(in_wells, double_well), misfit(in_wells, spring, "y")):
        assert error < 0.15
        assert covered > 0.9
    rests = re.search(r"drawn to x ≈ (\S+) and (\S+) µm, and to y ≈ (\S+) µm", in_wells.page.answers[0].headline)
    assert [float(own.replace("−", "-")) for own in rests.groups()] == pytest.approx([-20, 20, 0], abs=2)


def test_the_force_follows_a_change_of_unit_origin_and_axes(wells, in_wells):
    moved = amoeboid.forces(replace(wells, position=1000 * wells.position[:, ::-1] + 7e5))
    before, after = curve(in_wells), curve(moved, "y")
    assert after["at"].to_numpy() == pytest.approx(1000 * before["at"].to_numpy() + 7e5)
    assert after["acceleration"].to_numpy() == pytest.approx(1000 * before["acceleration"].to_numpy(), abs=1e-4)


def test_an_array_that_is_laid_on_one_pattern_gives_the_force_of_cropped_movies(in_wells):
    array = amoeboid.simulate("wells", cells=36, frames=100, array=True)
    laid = amoeboid.run("forces", array, structure="patterns", overlay=True)
    assert laid.tables["tests"]["significant"].item()
    assert curve(laid)["acceleration"].to_numpy() == pytest.approx(curve(in_wells)["acceleration"].to_numpy(), abs=1e-7)
    assert amoeboid.forces(array).tables["force"]["acceleration"].isna().all()


def test_a_wall_is_found_by_distance():
    discs = amoeboid.simulate("wells", cells=49, frames=100, pattern="disc", array=True)
    error, covered = misfit(amoeboid.run("forces", discs, structure="patterns"), round_wall, "distance")
    assert error < 0.25
    assert covered > 0.9


def test_an_abrupt_force_is_not_rounded_off():
    run = amoeboid.forces(forced(0, lambda x, v: ledge(x) - v / 3, 200, axes=1))
    assert "an abrupt change of the force along x" in run.tables["terms"]["term"].tolist()
    beside = curve(run).query("2 < abs(at - 10) < 8")
    assert PER_FRAME * beside["acceleration"].to_numpy() == pytest.approx(
        ledge(beside[["at"]].to_numpy())[:, 0], abs=0.15
    )
    assert misfit(run, ledge)[1] > 0.9


def test_the_error_of_the_filter_is_not_taken_for_kicks_that_grow():
    """With them, this cubic friction came out twice too strong."""
    run = amoeboid.forces(CASES["1-D, cubic friction"].filmed(1016)[0])
    assert run.tables["terms"]["term"].tolist() == ["a force of degree 1 along x", "friction that rises with speed"]


def test_a_few_dashes_do_not_bend_the_force():
    case = CASES["1-D, kicks that grow with speed"]
    assert misfit(amoeboid.forces(case.filmed(1018)[0]), double_well, per_frame=1)[0] < 0.1


def test_cubic_friction_is_found():
    run = amoeboid.forces(forced(0, lambda x, v: -0.02 * x - 0.1 * v - 0.012 * v**3, 200, axes=1))
    assert "friction that rises with speed" in run.tables["terms"]["term"].tolist()
    speed, found = (run.tables["friction"][["speed", "acceleration"]].to_numpy() * [600, PER_FRAME]).T
    assert found == pytest.approx(-0.1 * speed - 0.012 * speed**3, rel=0.15, abs=0.1)
    assert run.tables["force"]["drift"].isna().all()


def test_kicks_that_grow_with_speed_are_not_taken_for_friction():
    """The search first takes up a nonlinear friction here, and has to let go of it."""
    case = CASES["1-D, kicks that grow with speed"]
    run = amoeboid.forces(case.filmed(3)[0])
    assert run.tables["terms"]["term"].tolist() == ["a force of degree 3 along x", "kicks that grow with speed"]
    assert run.tables["parameters"]["estimate"][0] == pytest.approx(1 / 3, rel=0.15)


def test_a_filter_that_runs_away_ends_the_search(wells):
    """The choice of terms would never end on what it leaves."""
    fit = amoeboid.ForceModel(wells.take_rows(wells.frame < 10)).fit
    with pytest.raises(amoeboid.FitError, match="ran away"):
        fit.likelihood.quadratic(fit.values | dict.fromkeys(fit.coefficients, np.inf), fit.kept)


def test_neither_a_drift_nor_the_edge_of_the_view_is_a_force():
    seen = flawed.drifting(flawed.walkers(0, 1500, 30, field=260), (1, 0))
    seen = seen.take_rows(((seen.position > 90) & (seen.position < 170)).all(axis=1))
    run = amoeboid.forces(seen)
    assert not run.tables["tests"]["significant"].item()
    assert not run.tables["force"]["acceleration"].any()
    assert run.page.answers[0].headline.startswith("No evidence")


def test_cells_of_the_structure_are_not_fitted_and_its_pull_is_seen():
    tracks = Crowd(others=10, pull_ab=1.5, inertia=True).film(0)
    run = amoeboid.run("forces", tracks, structure="type = b")
    assert run.tables["tests"]["significant"].item()
    assert run.tables["tests"]["cells"].item() <= (tracks.cells["type"] == "a").sum()
    assert (curve(run, "distance").query("10 < at < 25")["acceleration"] < 0).all()


def test_coarse_frames_give_the_drift_and_no_acceleration():
    found = curve(amoeboid.forces(forced(0, lambda x, v: -0.3 * x - 3 * v, 60, axes=1, kicks=80)))
    assert found[["acceleration", "low", "high", "potential"]].isna().all(axis=None)
    assert set(found["status"]) == {"unresolved"}
    assert np.polyfit(found["at"], 600 * found["drift"], 1)[0] == pytest.approx(-0.1, rel=0.15)


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: flawed.still(0, 20), "still"),
        (lambda: amoeboid.simulate("wells", cells=16, frames=60, pattern="bowl", array=True, seed=5), "misfit"),
        (lambda: flawed.moving_average(forced(0, lambda x, v: double_well(x) - v / 3, 50, axes=1, gaps=0)), "steep"),
    ],
)
def test_what_the_model_cannot_support_is_withheld(make, reason):
    run = amoeboid.forces(make())
    assert set(run.tables["force"]["reason"]) == {reason}
    assert run.tables["force"][["acceleration", "drift"]].isna().all(axis=None)
    assert run.tables["parameters"]["estimate"].isna().all()
    assert run.page.answers[0].headline


def test_model_check_passes_the_model_with_forces_and_fails_the_free_walk(wells):
    few = wells.take_rows(wells.frame < 16)
    free, held = (
        amoeboid.run("model-check", few, with_forces=own, simulations=79).tables["tests"] for own in (False, True)
    )
    assert free["significant"].any()
    assert not held["significant"].any()
    assert set(held["simulated"]) == {"Langevin model with forces"}


def test_the_model_of_a_spring_has_its_covariances():
    """Against the closed form, on the data's frames and on others."""
    model = amoeboid.ForceModel(forced(0, lambda x, v: spring(x) - v / 3, 1200, 40, axes=1, spread=0, noise=0.5))
    flows = [scipy.linalg.expm(lag * np.array([[0, 1], [-0.05, -1 / 3]])) for lag in range(10)]
    of_places = 6 / (2 / 3 * 0.05) * np.array(flows)[:, 0, 0] + 0.25 * np.eye(10)[0]
    of_steps = -np.diff(np.r_[of_places[1], of_places], 2)
    assert model[1].covariance(np.arange(9))[:, 0, 0] == pytest.approx(of_steps, abs=0.4)
    other = model.simulate(np.random.default_rng(0), flawed.walkers(0, 500, 20))
    assert np.nanvar(other.steps[:, 0]) == pytest.approx(of_steps[0], rel=0.1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"overlay": True}, "choose the structure"),
        ({"structure": "type = b", "overlay": True}, "drawn or uploaded"),
        ({"structure": "nothing"}, "no structure or column"),
    ],
)
def test_a_choice_that_cannot_be_met_is_refused(options, message):
    with pytest.raises(amoeboid.InputError, match=message):
        amoeboid.run("forces", Crowd(others=10, frames=5).film(0), **options)


def test_too_few_points_and_cells_that_never_move_are_refused():
    for tracks, message in ((flawed.walkers(0, 300, 2), "needs 100 points"), (flawed.still(0, noise=0), "never move")):
        with pytest.raises(amoeboid.UnsuitableData, match=message):
            amoeboid.forces(tracks)


def test_the_verdict_rests_on_all_cells_when_the_fit_takes_a_sample(monkeypatch):
    monkeypatch.setattr("amoeboid.analysis.models.forces.model.MOST_FITTED", 2000)
    runs = [amoeboid.run("forces", flawed.walkers(0), seed=seed) for seed in (0, 1)]
    first, second = (run.tables["tests"].iloc[0] for run in runs)
    assert first["cells"] == second["cells"] == 60
    assert first["p"] == pytest.approx(second["p"], abs=0.05) and "the test uses all" in str(runs[0])


def test_a_force_that_is_withheld_is_not_checked_either():
    tracks = flawed.nearest_linked(flawed.walkers(0, 150, velocity=3, field=300))
    assert set(amoeboid.run("forces", tracks).tables["force"]["reason"]) == {"wrong links"}
    with pytest.raises(amoeboid.UnsuitableData, match="none to check"):
        amoeboid.run("model-check", tracks, with_forces=True)


def test_real_cells_that_forget_their_velocity_within_a_frame_are_said_to(reference_data):
    tracks = amoeboid.read(reference_data / "studies/organoid-tcells/exports.zip").split("condition")["CD4"]
    assert set(amoeboid.run("forces", tracks).tables["force"]["reason"]) == {"coarse frames"}
