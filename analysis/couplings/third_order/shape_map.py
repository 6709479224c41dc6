"""How much third order the shape variables would show if a Gaussian radial deformation lay behind them.

Shape variables are nonlinear in the deformation r_lm (Low, Appendix C). The deformation is taken as the measured
shape variables times a factor, plus an offset for m = 0, such that the resulting shapes have the measured spread.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from ... import HARMONICS, Array, FitError, Tracks, UnsuitableData, report_progress
from ...kinematics import Sector, Variable, frames_of, shapes_in_frames
from ...kinematics.moments import (
    Factors,
    Symbol,
    by_cell,
    estimator_of,
    factors_of,
    label,
    sectors_to_test,
    symbols_of,
    turn,
)
from ...models import FittedModel
from ...numerics import about_cell_means, cell_means
from ..tables import mean_normalised
from .radial_shapes import radial_surfaces

NAMES = [f"s{ell}{m}" for ell, m in HARMONICS]
DEGREE, M = np.transpose(HARMONICS)
DEFORMATIONS = tuple(Symbol(Variable(f"r{ell}{m}", "", m), True, m > 0) for ell, m in HARMONICS)
# Which of the complex variables' real and imaginary parts exist, in the order of the shape columns.
PARTS = np.column_stack([M >= 0, M > 0]).ravel()
DRAWS, DRAWN = 8000, 1000
SIMULATED_ROWS = 30_000
MISMATCH = 0.01  # of a variable's spread


class ShapeMap(NamedTuple):
    expected: Array  # the normalised value of each third-order quantity
    tables: dict[str, pd.DataFrame]
    drawings: dict[str, pd.DataFrame]


def shape_map(model: FittedModel, seed: int) -> ShapeMap:
    """For 3-D shapes, from a sample of the tracks if they are many. Raises `FitError` or `UnsuitableData`."""
    rng, tracks = np.random.default_rng(seed), _sample(model.tracks)
    uropod = tracks.vectors("uropod")
    assert uropod is not None
    by_name = shapes_in_frames(tracks, frames_of(tracks, uropod))
    shapes = np.column_stack([by_name[name] for name in NAMES])
    known = ~np.isnan(shapes).any(axis=1)
    if not known.any():
        raise UnsuitableData("No frame has every shape variable.")
    shapes, shaped = shapes[known], tracks.take_rows(known)
    owner = shaped.cell_index[np.arange(DRAWS) * len(shapes) // DRAWS]
    measured = _cell_covariances(shapes, shaped.starts)
    draws = _draws(cell_means(shapes.real, shaped.starts) * (M == 0), measured, owner, rng)

    report_progress(0, "Fitting the shape map")
    factors, offsets = _matched(draws, shapes)
    mapped, radii = _mapped(factors * draws + offsets)
    fit = pd.DataFrame(_quadratic_fit(factors * draws + offsets, mapped))
    report_progress(0.5, "Simulating the shape map")
    expected = _third_order(
        model, sectors_to_test(tracks, model.options), _moments(shapes)[0], factors, offsets, fit, rng
    )

    cells, first = np.unique(owner, return_index=True)
    simulated = _cell_covariances(mapped, np.append(first, DRAWS))
    i, j = np.nonzero(np.triu(M[:, None] == M))
    pairs = [f"<{NAMES[a]} {NAMES[b]}>" for a, b in zip(i, j, strict=True)]
    return ShapeMap(
        expected,
        {
            "shape_factors": pd.DataFrame({"variable": NAMES, "factor": factors, "offset": offsets}),
            "shape_fit": fit.drop(columns="factors"),
        },
        {
            "radii": pd.DataFrame(radii[:: DRAWS // DRAWN], columns=["least", "greatest", "centroid"]),
            "shape_cells": by_cell(shaped, cells, pairs, measured=measured[cells][:, i, j], mapped=simulated[:, i, j]),
        },
    )


def _sample(tracks: Tracks) -> Tracks:
    """Evenly spaced tracks with about `SIMULATED_ROWS` points, none longer than half of that."""
    kept = tracks.lengths.clip(max=SIMULATED_ROWS // 2)
    spacing = max(1, min(kept.sum() // SIMULATED_ROWS, len(kept) // 2))
    place = np.arange(len(tracks.frame)) - tracks.starts[tracks.cell_index]
    return tracks.take_rows((tracks.cell_index % spacing == 0) & (place < SIMULATED_ROWS // 2))


def _cell_covariances(shapes: Array, starts: Array) -> Array:
    deviations = np.where(M == 0, about_cell_means(shapes, starts), shapes)
    return cell_means((deviations[:, :, None] * deviations[:, None].conj()).real, starts) * (M[:, None] == M)


def _draws(means: Array, covariances: Array, owner: Array, rng: np.random.Generator) -> Array:
    """Independent Gaussian frames, each with the mean and covariance of the cell that is its `owner`."""
    values, vectors = np.linalg.eigh(covariances)
    roots = (vectors * np.sqrt(values.clip(0))[:, None]) @ vectors.swapaxes(1, 2)
    real, imag = rng.standard_normal((2, len(owner), len(M)))
    noise = np.where(M == 0, real, (real + 1j * imag) / np.sqrt(2))
    return means[owner] + np.einsum("dij,dj->di", roots[owner], noise)


def _mapped(deformations: Array) -> tuple[Array, Array]:
    surfaces = radial_surfaces(np.ascontiguousarray(deformations).view(float)[:, PARTS])
    shapes = np.zeros(deformations.shape, complex)
    shapes.view(float)[:, PARTS] = surfaces.shape
    return shapes, surfaces.radii


def _moments(shapes: Array) -> tuple[Array, Array]:
    """Mean and spread over all frames of all cells."""
    means = shapes.real.mean(axis=0) * (M == 0)
    return means, np.sqrt((np.abs(shapes - means) ** 2).mean(axis=0))


def _matched(draws: Array, shapes: Array) -> tuple[Array, Array]:
    means, spreads = _moments(shapes)
    if not (spreads > 0).all():
        raise UnsuitableData(f"{NAMES[spreads.argmin()]} never changes.")

    def unpacked(parameters: Array) -> tuple[Array, Array]:
        offsets = np.zeros(len(M))
        offsets[M == 0] = (parameters[len(M) :] - 1) * spreads[M == 0]
        return parameters[: len(M)], offsets

    def mismatch(parameters: Array) -> Array:
        factors, offsets = unpacked(parameters)
        own_means, own_spreads = _moments(_mapped(factors * draws + offsets)[0])
        return np.append(own_spreads / spreads - 1, ((own_means - means) / spreads)[M == 0])

    start = np.ones(len(M) + (M == 0).sum())
    solution = scipy.optimize.root(mismatch, start, options={"xtol": 1e-3, "factor": 0.3, "maxfev": 80, "eps": 1e-6})
    if not np.abs(solution.fun).max() < MISMATCH:
        raise FitError("No radial deformation has the spread of these shapes.")
    return unpacked(solution.x)


def _product(deformations: Array, factors: Factors, m: int) -> Array:
    columns = [deformations[:, f // 2].conj() if f % 2 else deformations[:, f // 2] for f in factors]
    return np.prod(columns, axis=0) if m else np.prod(columns, axis=0).real


def _regressors(target: int) -> Iterator[Factors]:
    """The variable itself, and each product of two that turns like it and has its parity (Eqs. 52-58)."""
    yield (2 * target,)
    for a, b in combinations_with_replacement(factors_of(DEFORMATIONS), 2):
        alike = turn(DEFORMATIONS, a) + turn(DEFORMATIONS, b) == M[target]
        if alike and (DEGREE[a // 2] + DEGREE[b // 2] - DEGREE[target]) % 2 == 0 and (M[target] or a % 2 == 0):
            yield a, b


def _quadratic_fit(deformations: Array, shapes: Array) -> Iterator[dict[str, object]]:
    for target, m in enumerate(M):
        regressors, wanted = list(_regressors(target)), shapes[:, target]
        columns = np.column_stack([_product(deformations, factors, m) for factors in regressors])
        coefficients = np.linalg.lstsq(np.vstack([columns.real, columns.imag]), np.append(wanted.real, wanted.imag))[0]
        explained = 1 - np.mean(np.abs(wanted - columns @ coefficients) ** 2) / wanted.var()
        for factors, coefficient, column in zip(regressors, coefficients, columns.T, strict=True):
            yield {
                "variable": NAMES[target],
                "regressor": " ".join(label(DEFORMATIONS, factor) for factor in factors),
                "coefficient": coefficient,
                "rms": np.sqrt(np.mean(np.abs(column) ** 2)),
                "r_squared": explained,
                "factors": factors,
            }


def _third_order(
    model: FittedModel,
    sectors: list[Sector],
    means: Array,
    factors: Array,
    offsets: Array,
    fit: pd.DataFrame,
    rng: np.random.Generator,
) -> Array:
    """Send simulations of the linear model through the quadratic map. Velocities and turning stay as they are."""
    fits = [model[sector.m] for sector in sectors]
    if dropped := [variable.words for own in fits for variable in own.dropped]:
        raise UnsuitableData(f"The linear model leaves out {', '.join(dropped)}.")
    estimator, tracks = estimator_of(symbols_of(sectors), 3), sectors[0].tracks
    places = [
        (number, column, NAMES.index(variable.name))
        for number, sector in enumerate(sectors)
        for column, variable in enumerate(sector.positions)
        if variable.name in NAMES
    ]
    terms = [fit.loc[fit["variable"] == name, ["factors", "coefficient"]].to_numpy() for name in NAMES]
    replicates = -(-SIMULATED_ROWS // len(tracks.frame))
    simulations = [own.simulate(rng, replicates, like) for own, like in zip(fits, sectors, strict=True)]
    copies = []
    for simulated in zip(*simulations, strict=True):
        for sign in (1, -1):  # what is linear cancels between the two, and with it most of the noise
            copy = [replace(sector, x=sign * sector.x, w=sign * sector.w) for sector in simulated]
            deformations = np.zeros((len(tracks.frame), len(M)), complex)
            for number, column, k in places:
                deformations[:, k] = factors[k] * (copy[number].x[:, column] + means[k]) + offsets[k]
            for number, column, k in places:
                copy[number].x[:, column] = sum(share * _product(deformations, own, M[k]) for own, share in terms[k])
            copies.append(copy)
    return mean_normalised(estimator, ((slice(None), copy) for copy in copies)).value
