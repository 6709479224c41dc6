from collections import Counter
from itertools import combinations_with_replacement

import numpy as np
import pytest
from hypothesis import given, strategies as st

from amoeboid.analysis.errors import UnsuitableData
from amoeboid.analysis.kinematics import ModeOptions, Variable
from amoeboid.analysis.kinematics.moments import (
    Signals,
    Symbol,
    cell_moments,
    estimator_of,
    pair_estimator,
    quantities_of_order,
    sectors_to_test,
    series_of,
    symbols_of,
)
from amoeboid.analysis.kinematics.moments.products import BLOCK, KEPT_BLOCKS
from amoeboid.analysis.numerics import cell_means
from amoeboid.analysis.simulate.tcells import TCellSimulation, simulate_tcells
from tests.analysis.dynamics.test_modes import as_outlines


@pytest.fixture(scope="module")
def sectors():
    return sectors_to_test(simulate_tcells(TCellSimulation(cells=3, frames=300, gaps=0.05)), ModeOptions())


def test_third_order_has_the_papers_counts(sectors):
    for group, expected in ((2, (389, 75, 12)), (3, (338, 72, 0))):
        parts = {}
        for q in quantities_of_order(symbols_of(sectors), 3):
            if q.kind.group == group:
                parts.setdefault((q.kind, q.factors), []).append(q.imaginary)
        alone = Counter(map(tuple, parts.values()))
        assert (len(parts), alone[(False,)], alone[(True,)]) == expected


def test_fourth_order_counts(sectors):
    counts = Counter((q.kind.group, q.imaginary) for q in quantities_of_order(symbols_of(sectors), 4))
    assert [(counts[g, False], counts[g, True]) for g in (2, 3, 4)] == [(1621, 1438), (2684, 2540), (1922, 1694)]


@given(st.lists(st.integers(0, 2), min_size=1, max_size=3), st.integers(2, 4))
def test_a_sum_rule_removes_one_real_number_per_invariant_moment(ms, order):
    symbols = tuple(Symbol(Variable(f"a{k}", "", m), True, m > 0) for k, m in enumerate(ms))
    turns = [sign * m for m in ms for sign in ((1, -1) if m else (1,))]
    factors = range(len(turns))
    moments = [c for c in combinations_with_replacement(factors, order) if sum(turns[f] for f in c) == 0]
    found = Counter(q.kind for q in quantities_of_order(symbols, order))
    assert found[order, 0, "M"] == len(moments)
    assert found[order - 1, 1, "M"] == found[0, order, "L"] == sum(len(set(c)) - 1 for c in moments)


def test_in_outlines_an_odd_number_of_sideways_factors_is_chirality():
    outlines = as_outlines(simulate_tcells(TCellSimulation(cells=2, frames=10)))
    handed = {q.name: q.handed for q in quantities_of_order(symbols_of(sectors_to_test(outlines, ModeOptions())), 3)}
    assert handed["uuu(th,th,th)"]
    assert handed["xxx(c2_even,c2_even,c2_odd)"]
    assert not handed["xuu(c2_even,th,th)"]


def test_too_many_variables_are_refused():
    with pytest.raises(UnsuitableData, match="at most 13"):
        quantities_of_order(tuple(Symbol(Variable(f"a{k}", "", 0), True, False) for k in range(14)), 4)


def test_estimates_equal_literal_formulas(sectors):
    series = series_of(sectors)
    x, u = (dict(zip((s.variable.name for s in series.symbols), rows, strict=True)) for rows in (series.x, series.u))

    def mean(values):
        return cell_means(values, series.starts)

    def later(values):
        return np.roll(values, -1)

    def successive(values):
        return values, later(values), later(later(values))

    def midpoint(name):
        return x[name] + u[name] / 2

    def diffusion(first, second):
        (a, b, c), (p, q, r) = successive(first), successive(second.conj())
        return 3 / 22 * (a * (2 * p + q - 3 * r) + b * (p - 2 * q + r) + c * (q + 2 * r - 3 * p))

    th, v1, ds20, ds22 = u["th"], u["v1"], u["s20"], u["s22"].conj()
    kicks, (a, b, c) = 2 * diffusion(ds20, th), successive(v1)
    literal = {
        "<s21 s31>": mean(x["s21"] * x["s31"].conj()),
        "L(s21,s31)": mean(midpoint("s21") * u["s31"].conj() - u["s21"] * midpoint("s31").conj()),
        "<s21 th>": mean(midpoint("s21") * th.conj()),
        "L(th,v1)": mean(th * later(v1).conj() - later(th) * v1.conj()),
        "D(th,v1)": mean(diffusion(th, v1)),
        "xxx(s21,s31,s32*)": mean(x["s21"] * x["s31"] * x["s32"].conj()),
        "xuu(s20,th,v1*)": mean(midpoint("s20") * th * v1.conj()),
        "xL(s21,ds20,th*)": mean(later(x["s21"]) * (ds20 * later(th.conj()) - later(ds20) * th.conj())),
        "xD(s21,ds20,th*)": mean(later(midpoint("s21")) * kicks),
        "uD(v1,ds20,th*)": mean((a + 4 * b + c) / 6 * kicks),
        "Luu(v1,ds22*,th)": mean(v1 * ds22 * later(th) - later(v1 * ds22) * th),
        "uuuu(th,th,th*,v1*)": mean(th**2 * (th * v1).conj()) - 2 * mean(abs(th) ** 2) * mean(th * v1.conj()),
    }
    found, pairs = {}, pair_estimator(series.symbols)
    for estimator in (pairs, estimator_of(series.symbols, 3), estimator_of(series.symbols, 4)):
        found |= dict(zip((q.name for q in estimator.quantities), estimator.values(series).T, strict=True))
    for name, values in literal.items():
        np.testing.assert_allclose(found[name] + 1j * found[f"Im {name}"], values, rtol=1e-9)
    np.testing.assert_allclose(pairs.cell_means(series), pairs.values(series), rtol=1e-8)
    np.testing.assert_allclose(cell_moments(series)[:, 2, 5, 6], literal["D(th,v1)"].real, rtol=1e-9)


@pytest.mark.parametrize("rows", [700, 3 * BLOCK, KEPT_BLOCKS * BLOCK + 5])
def test_means_and_trends_hold_across_blocks_and_missing_values(rows):
    rng = np.random.default_rng(0)
    values = rng.standard_normal((2, rows, 2)) @ np.array([1, 1j])
    values[rng.random(values.shape) < 0.1] = np.nan
    starts, time = np.array([0, 3, 300, rows]), np.arange(rows)
    signals, monomials = Signals(lambda low, high: values[:, low:high], starts), np.array([[0, 0, 1], [0, 2, 3]])
    products = np.column_stack([values[0] * abs(own) ** 2 for own in values])
    means, trends = signals.means(monomials), signals.trends(monomials, time)
    assert np.isnan(means[0]).all()
    np.testing.assert_allclose(means[1:], cell_means(products, starts)[1:])
    known = np.flatnonzero(~np.isnan(products[:, 1]) & (time >= 300))
    assert trends[2, 1] == pytest.approx(np.polyfit(known, products[known, 1], 1)[0] * np.sqrt(12 * known.var() + 1))
