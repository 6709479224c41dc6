"""The exact likelihood of a linear Langevin model on ragged series with gaps, and its maximum."""

import math
from copy import copy
from functools import partial
from typing import NamedTuple, Self

import numpy as np
import scipy

from ... import Array, FitError
from ...numerics import map_threads, row_blocks
from .parameters import StableCoordinates
from .process import LinearLangevin

# The weight of a Gaussian penalty about the start. Without it, single short tracks run off to absurd times.
PENALTY = 0.5
# The filter's memory grows with a piece, so longer tracks are cut into independent pieces of this many steps.
LONGEST_PIECE = 20_000
BATCH_STEPS = 8000  # for one thread at a time
BATCHES_FOR_THREADS = 4  # fewer are done before threads have started
MOST_ITERATIONS = 2000


class Optimum(NamedTuple):
    parameters: Array
    cost: float
    inverse_curvature: Array  # as the search estimated it


class Likelihood:
    """Minus the penalised log-likelihood, as a function of `StableCoordinates`.

    Parameters
    ----------
    x, w, frame, starts : as `LinearLangevin.simulate` has them, for one replicate. NaN is a missing value.
    scale : each variable's root mean square step.
    own_means : give each track its own mean of every variable, and integrate it out. Only for real series.
    """

    def __init__(
        self, x: Array, w: Array, frame: Array, starts: Array, scale: Array, *, own_means: bool, noise: bool
    ) -> None:
        from .filter_kernel import PATTERN_BITS, cost_of_pieces

        self._cost_of_pieces = cost_of_pieces
        self.scale, self.own_means, self.is_complex = scale, own_means, np.iscomplexobj(x) or np.iscomplexobj(w)
        p, k = x.shape[1], len(scale)

        # A gap is crossed in steps of 2^j frames, of which only the last sees anything.
        elapsed = np.diff(frame, prepend=0)
        elapsed[starts[:-1]] = 1
        ends = np.cumsum(np.bitwise_count(elapsed), dtype=np.int64)
        self._spans = int(elapsed.max()).bit_length()
        self._codes = np.zeros(ends[-1], np.int64)
        self._values = np.zeros((ends[-1], 1 + self.is_complex, k))
        squares, counts = np.zeros((2, p))
        for block, own in row_blocks(x):
            observed = np.hstack([own, w.take(np.arange(len(own)) + block.start - 1, axis=0)]) / scale
            seen = np.isfinite(observed)
            observed[~seen] = 0
            squares, counts = squares + (np.abs(observed[:, :p]) ** 2).sum(axis=0), counts + seen[:, :p].sum(axis=0)
            parts = [observed.real * np.sqrt(2), observed.imag * np.sqrt(2)] if self.is_complex else [observed]
            self._codes[ends[block] - 1] = seen @ (1 << np.arange(k))
            self._values[ends[block] - 1] = np.stack(parts, axis=1)
        self.coordinates = StableCoordinates(np.sqrt(squares / counts), k, noise)
        for j in range(1, self._spans):
            rows = np.flatnonzero((elapsed >> j) & 1)
            self._codes[ends[rows] - np.bitwise_count(elapsed[rows] >> j)] += j << PATTERN_BITS

        first_steps = ends[starts[:-1]] - 1
        cuts = np.union1d(first_steps, _cuts(first_steps, ends[-1]))
        self.pieces = np.column_stack([cuts, np.append(cuts[1:], ends[-1])])
        self.track = np.searchsorted(first_steps, cuts, side="right") - 1  # of each piece
        self._batches = _in_batches(self.pieces)

    @property
    def sizes(self) -> Array:
        return self.pieces[:, 1] - self.pieces[:, 0]

    def of_pieces(self, keep: Array) -> Self:
        """The same function of the same coordinates, on part of the data."""
        part = copy(self)
        part.pieces, part.track = self.pieces[keep], self.track[keep]
        part._batches = _in_batches(part.pieces)
        return part

    def model(self, parameters: Array) -> LinearLangevin:
        return self.coordinates.model(parameters, self.scale, self.is_complex)

    def __call__(self, parameters: Array) -> tuple[float, Array]:
        """The cost and its gradient. Where the numbers break down, the cost is infinite."""
        offset = parameters - self.coordinates.start
        cost, gradient = self.unpenalised(parameters)
        return cost + PENALTY / 2 * offset.dot(offset), gradient + PENALTY * offset

    def unpenalised(self, parameters: Array) -> tuple[float, Array]:
        """Minus the log-likelihood of the scaled series, less its multiple of ln 2π, and the gradient."""
        with np.errstate(all="ignore"):
            moves, stationary, to_parameters = self.coordinates.discrete(parameters, self._spans)
            of_batch = partial(self._cost_of_pieces, moves, stationary, self._codes, self._values, self.own_means)
            parts = (map_threads if len(self._batches) > BATCHES_FOR_THREADS else map)(of_batch, self._batches)
            cost, by_moves, by_stationary = next(parts)
            for part in parts:
                cost, by_moves, by_stationary = cost + part[0], by_moves + part[1], by_stationary + part[2]
            gradient = to_parameters(by_moves, by_stationary)
        return (cost, gradient) if math.isfinite(cost + sum(gradient.tolist())) else (np.inf, np.zeros_like(parameters))

    def curvature(self, parameters: Array, nudge: float = 1e-5) -> Array:
        """The cost's second derivatives."""
        nudged = np.array([self(parameters + step)[1] for step in nudge * np.eye(len(parameters))])
        differences = (nudged - self(parameters)[1]) / nudge
        return (differences + differences.T) / 2

    def noiseless_rival(self, best: Array, inverse_curvature: Array) -> list[Array]:
        """The best parameters with no noise, unless the data reject that: a very fast mode looks like noise."""
        free, quiet = ~self.coordinates.is_noise, copy(self)
        if free.all():
            return []
        quiet.coordinates = self.coordinates.without_noise()
        given_noise = np.linalg.inv(np.linalg.inv(inverse_curvature)[np.ix_(free, free)])
        rival = np.zeros(len(best))
        try:
            rival[free] = quiet.minimise(best[free], given_noise, 1e-2).parameters
        except FitError:
            return []
        loss = 2 * (self.unpenalised(rival)[0] - self.unpenalised(best)[0])
        return [rival] if loss < scipy.special.chdtri(np.count_nonzero(~free), 0.05) else []

    def minimise(self, start: Array, inverse_curvature: Array | None = None, tolerance: float = 1e-5) -> Optimum:
        """BFGS, until a step promises to gain less than `tolerance` in log-likelihood. Raises `FitError`."""
        from .search_kernel import learn_curvature, proposed_step

        point, (cost, gradient) = start, self(start)
        if inverse_curvature is None:
            inverse_curvature = np.eye(len(start)) * 4 / (self.sizes.sum() * self._values.shape[1])
        inverse = inverse_curvature.copy()
        for _ in range(MOST_ITERATIONS):
            step, promise, slope = proposed_step(inverse, gradient)
            if promise < tolerance and math.isfinite(cost):
                return Optimum(point, cost, inverse)
            for _ in range(20):
                new_cost, new_gradient = self(trial := point + step)
                if new_cost < cost + 1e-4 * slope:
                    break
                step, slope = step / 3, slope / 3
            else:
                if promise < 1e3 * tolerance and np.isfinite(cost):  # rounding hides so small a gain
                    return Optimum(point, cost, inverse)
                break
            learn_curvature(inverse, step, new_gradient - gradient)
            point, cost, gradient = trial, new_cost, new_gradient
        raise FitError("The search for the likelihood's maximum did not converge.")


def _in_batches(pieces: Array) -> list[Array]:
    batch = (pieces[:, 1] - pieces[:, 0]).cumsum() // BATCH_STEPS
    return np.split(pieces, np.flatnonzero(np.diff(batch)) + 1)


def _cuts(first_steps: Array, steps: int) -> Array:
    lengths = np.diff(first_steps, append=steps)
    long = np.flatnonzero(lengths > LONGEST_PIECE)
    cuts = [first_steps[t] + np.linspace(0, lengths[t], -(-lengths[t] // LONGEST_PIECE), endpoint=False) for t in long]
    return np.concatenate([first_steps[:0], *cuts]).astype(np.int64)
