import json

import numpy as np
import pytest
from hypothesis import given, strategies as st

from amoeboid.analysis.models.maxent import moments, solve_bounds, solve_cases

WOUND = (1288, np.array([0.16, 0.36, -0.12]), np.array([0.49, 0.54, 0.048]))


def reference_cases(reference_data, name):
    return json.loads((reference_data / "maxent" / name).read_text())["cases"]


def test_moments_match_forty_digit_quadrature(reference_data):
    for case in reference_cases(reference_data, "forward.json"):
        model = moments(case["N"], case["J"], case["H"])
        tolerance = 1e-11 * max(1, abs(case["logZ"]))
        assert [model.log_z, model.entropy] == pytest.approx([case["logZ"], case["entropy"]], rel=0, abs=tolerance)
        assert [model.C, *model.M] == pytest.approx([case["C"], *case["M"]], rel=0, abs=1e-10)
        assert np.abs(model.covariance - case["cov"]).max() <= 1e-6 * np.abs(case["cov"]).max()


def test_bounded_solutions_match_the_reference(reference_data):
    for case in reference_cases(reference_data, "bounded.json"):
        fit = solve_bounds(n=case["N"], low=case["lo"], high=case["hi"])
        assert fit.status == case["status"], case["name"]
        if fit.status == "ok":
            assert [fit.J, *fit.H] == pytest.approx([case["J"], *case["H"]], rel=1e-6, abs=1e-6)
            assert fit.entropy == pytest.approx(case["entropy"], rel=0, abs=1e-9 * case["N"])
            assert list(fit.active) == case["active"]
        else:
            assert fit.reason and np.isnan(fit.J)


@given(st.floats(-4, 4), st.floats(-3, 3), st.floats(-3, 3))
def test_three_cells_match_a_direct_sum_over_angles(coupling, hx, hy):
    angles = np.exp(2j * np.pi * np.arange(40) / 40)
    total = (angles[:, None, None] + angles[:, None] + angles).ravel()
    observed = np.array([(np.abs(total) ** 2 - 3) / 6, total.real / 3, total.imag / 3])
    weights = np.exp(3 * np.array([coupling, hx, hy]) @ observed)
    model = moments(3, coupling, [hx, hy])
    assert model.log_z == pytest.approx(np.log(weights.mean() * (2 * np.pi) ** 3), abs=1e-10)
    assert [model.C, *model.M] == pytest.approx(observed @ weights / weights.sum(), abs=1e-10)
    assert model.covariance == pytest.approx(np.cov(observed, aweights=weights, ddof=0), abs=1e-9)


@given(st.integers(2, 5000), st.floats(-5, 5), st.lists(st.floats(-3, 3), min_size=2, max_size=3))
def test_equality_constraints_give_back_the_multipliers(n, coupling, field):
    model = moments(n, coupling, field)
    fit = solve_bounds(n, [model.C, *model.M], [model.C, *model.M])
    assert [fit.J, *fit.H] == pytest.approx([coupling, *field], abs=1e-5)


@given(st.integers(2, 300), st.lists(st.integers(-8, 8), min_size=6, max_size=6))
def test_the_closed_form_is_the_admissible_case_of_largest_entropy(n, corners):
    low, high = np.sort(np.reshape(corners, (2, 3)) / 13, axis=0)
    fit = solve_bounds(n, low, high)
    entropies = [case.fit.entropy for case in solve_cases(n, low, high) if case.admissible]
    assert bool(entropies) == (fit.status == "ok")
    if entropies:
        assert fit.entropy == pytest.approx(max(entropies))


def test_only_one_admissible_case_of_the_wound_has_valid_signs():
    cases = solve_cases(*WOUND)
    assert len(cases) == 27
    assert [case.sides for case in cases if case.admissible and case.signs_valid] == [("lower", "lower", "free")]


@pytest.mark.parametrize(
    ("n", "low", "high"),
    [
        (1, [0, 0, 0], [1, 1, 1]),
        (2.5, [0, 0, 0], [1, 1, 1]),
        (None, [0, 0, 0], [1, 1, 1]),
        (5, [0, 0], [1, 1]),
        (5, [0, 0, 0], [1, 1, 1, 1]),
        (5, [0, np.nan, 0], [1, 1, 1]),
        (5, "low", [1, 1, 1]),
    ],
)
def test_bad_input_is_a_status(n, low, high):
    assert solve_bounds(n, low, high).status == "invalid"


def test_unbounded_moments_give_independent_isotropic_cells():
    fit = solve_bounds(10, [-np.inf] * 3, [np.inf] * 3)
    assert (fit.J, *fit.H, fit.entropy) == pytest.approx((0, 0, 0, 10 * np.log(2 * np.pi)))
