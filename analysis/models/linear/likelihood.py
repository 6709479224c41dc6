"""The exact likelihood of a linear Langevin model on ragged series with gaps, and its maximum."""

from copy import copy
from typing import NamedTuple, Self

import numpy as np
import scipy

from ... import Array, FitError
from ...numerics import map_threads
from .parameters import StableCoordinates
from .process import LinearLangevin

# The weight of a Gaussian penalty about the start. Without it, single short tracks run off to absurd times.
PENALTY = 0.5
# The filter's memory grows with a piece, so longer tracks are cut into independent pieces of this many steps.
LONGEST_PIECE = 20_000
BATCH_STEPS = 8000  # for one thread at a time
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
        from .filter_kernel import PATTERN_BITS

        observed = np.hstack([x, np.roll(w, 1, axis=0)]) / scale
        self.scale, self.own_means, self.is_complex = scale, own_means, np.iscomplexobj(observed)
        seen = np.isfinite(observed)
        observed[~seen] = 0
        p, k = x.shape[1], len(scale)
        spreads = np.sqrt((np.abs(observed[:, :p]) ** 2).sum(axis=0) / seen[:, :p].sum(axis=0))
        self.coordinates = StableCoordinates(spreads, k, noise)

        # A gap is crossed in steps of 2^j frames, of which only the last sees anything.
        elapsed = np.diff(frame, prepend=0)
        elapsed[starts[:-1]] = 1
        ends = np.cumsum(np.bitwise_count(elapsed), dtype=np.int64)
        self._spans = int(elapsed.max()).bit_length()
        self._codes = np.zeros(ends[-1], np.int64)
        self._codes[ends - 1] = seen @ (1 << np.arange(k))
        for j in range(1, self._spans):
            rows = np.flatnonzero((elapsed >> j) & 1)
            self._codes[ends[rows] - np.bitwise_count(elapsed[rows] >> j)] += j << PATTERN_BITS
        parts = [observed.real * np.sqrt(2), observed.imag * np.sqrt(2)] if self.is_complex else [observed]
        self._values = np.zeros((ends[-1], len(parts), k))
        self._values[ends - 1] = np.stack(parts, axis=1)

        first_steps = ends[starts[:-1]] - 1
        cuts = np.union1d(first_steps, _cuts(first_steps, ends[-1]))
        self.pieces = np.column_stack([cuts, np.append(cuts[1:], ends[-1])])
        self.track = np.searchsorted(first_steps, cuts, side="right") - 1  # of each piece

    @property
    def sizes(self) -> Array:
        return self.pieces[:, 1] - self.pieces[:, 0]

    def of_pieces(self, keep: Array) -> Self:
        """The same function of the same coordinates, on part of the data."""
        part = copy(self)
        part.pieces, part.track = self.pieces[keep], self.track[keep]
        return part

    def model(self, parameters: Array) -> LinearLangevin:
        return self.coordinates.model(parameters, self.scale, self.is_complex)

    def __call__(self, parameters: Array) -> tuple[float, Array]:
        """The cost and its gradient. Where the numbers break down, the cost is infinite."""
        offset = parameters - self.coordinates.start
        cost, gradient = self.unpenalised(parameters)
        return cost + PENALTY / 2 * offset @ offset, gradient + PENALTY * offset

    def unpenalised(self, parameters: Array) -> tuple[float, Array]:
        """Minus the log-likelihood of the scaled series, less its multiple of ln 2π, and the gradient."""
        from .filter_kernel import filter_pieces, fold_tree, grow_tree

        def of_batch(pieces: Array) -> tuple[float, Array, Array]:
            path, parent, code, known, gain, log_determinant = grow_tree(moves, stationary, self._codes, pieces)
            cost, by_moves, by_joint = filter_pieces(
                moves, gain, path, self._codes, self._values, pieces, self.own_means
            )
            visits, k = np.bincount(path)[1:] * self._values.shape[1] / 2, len(self.scale)
            by_joint[1:, :k] -= visits[:, None, None] * gain[1:, :k]
            by_stationary = fold_tree(moves, parent, code, known, gain, by_joint, by_moves)
            return cost + visits @ log_determinant[1:], by_moves, by_stationary

        with np.errstate(all="ignore"):
            try:
                moves, stationary, to_parameters = self.coordinates.discrete(parameters, self._spans)
            except np.linalg.LinAlgError:
                return np.inf, np.zeros_like(parameters)
            batch = self.sizes.cumsum() // BATCH_STEPS
            if batch[-1] == batch[0]:
                cost, by_moves, by_stationary = of_batch(self.pieces)
            else:
                batches = np.split(self.pieces, np.flatnonzero(np.diff(batch)) + 1)
                parts = zip(*map_threads(of_batch, batches), strict=True)
                cost, by_moves, by_stationary = (np.sum(part, axis=0) for part in parts)
            gradient = to_parameters(by_moves, by_stationary)
        return (cost, gradient) if np.isfinite(cost + gradient.sum()) else (np.inf, np.zeros_like(parameters))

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
        point, (cost, gradient) = start, self(start)
        inverse = inverse_curvature
        if inverse is None:
            inverse = np.eye(len(start)) * 4 / (self.sizes.sum() * self._values.shape[1])
        for _ in range(MOST_ITERATIONS):
            step = -inverse @ gradient
            promise = -gradient @ step / 2
            if promise < tolerance and np.isfinite(cost):
                return Optimum(point, cost, inverse)
            step /= max(1, np.abs(step).max())
            for _ in range(20):
                new_cost, new_gradient = self(point + step)
                if new_cost < cost + 1e-4 * gradient @ step:
                    break
                step /= 3
            else:
                if promise < 1e3 * tolerance and np.isfinite(cost):  # rounding hides so small a gain
                    return Optimum(point, cost, inverse)
                break
            change = new_gradient - gradient
            if (bend := change @ step) > 0:
                image = inverse @ change / bend
                half = np.outer(step * (1 + change @ image) / (2 * bend) - image, step)
                inverse = inverse + half + half.T
            point, cost, gradient = point + step, new_cost, new_gradient
        raise FitError("The search for the likelihood's maximum did not converge.")


def _cuts(first_steps: Array, steps: int) -> Array:
    lengths = np.diff(first_steps, append=steps)
    long = np.flatnonzero(lengths > LONGEST_PIECE)
    cuts = [first_steps[t] + np.linspace(0, lengths[t], -(-lengths[t] // LONGEST_PIECE), endpoint=False) for t in long]
    return np.concatenate([first_steps[:0], *cuts]).astype(np.int64)
