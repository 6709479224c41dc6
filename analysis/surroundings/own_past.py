"""What is left of each step once the cell's own past, and what its frame shares, have had their say."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations_with_replacement, pairwise

import numpy as np
import scipy

from .. import Array, Tracks
from ..inference import CROWD
from ..kinematics import moments_of, view_of
from ..numerics import cell_sums, dot, run_starts, sum_by

MEMORY = 8  # frames, of the running mean of earlier steps
PRIOR_STEPS = 3  # usual steps that join each track's own, so that a short one gets no great weight by luck
CELLS_PER_TERM = 3  # that a movie's frames need for each term of its field
INSET = 0.5  # of the view's edge, in root-mean-square steps, since noise blurs it


@dataclass(frozen=True, eq=False)
class OwnPast:
    """A weighted regression of steps on the cell's last steps, a running mean of earlier ones, and the frame's mean.

    x and y share their coefficients, and z has its own. They vary with the track's speed, since noise matters more to
    a slow one. A frame of fewer than ten steps has its movie's mean, and a movie of fewer than ten tracks none.
    Anything else that is known at a step's start can be tested against the rest:

        fit = OwnPast.of(tracks)
        fit = fit.take(fit.stays_in_view())
        p = sign_flip_test(fit.scores(terms_at(tracks.position[fit.rows])), replication, seed)

    Attributes
    ----------
    rows : the rows of `tracks` at which the steps start.
    past, steady : (rows, dimensions, terms), and what these terms would be if every step were 1 (rows, terms).
    weight : the inverse of the track's mean squared step.
    moment : the number of the step's frame and movie.
    field_degree : each movie also has a polynomial field of position, of up to this degree as its cells allow.
    covariates : further terms (rows, dimensions, terms) to allow for.
    """

    tracks: Tracks
    rows: Array
    step: Array
    past: Array
    steady: Array
    weight: Array
    moment: Array
    field_degree: int = 0
    covariates: Array | None = None

    @classmethod
    def of(cls, tracks: Tracks, focal: Array | None = None, *, lags: int = 2, field_degree: int = 0) -> "OwnPast":
        """Of all steps that follow `lags` − 1 others, or of those on the rows `focal`. There may be none."""
        steps, usable = np.nan_to_num(tracks.steps), tracks.has_step.copy()
        for lag in range(1, lags):
            usable &= np.roll(tracks.has_step, lag)
        rows = np.flatnonzero(usable if focal is None else usable & focal)
        rows = rows[np.argsort(tracks.movie_index[tracks.cell_index[rows]], kind="stable")]
        squares = dot(steps, steps)
        usual = squares[rows].mean() if squares[rows].any() else 1.0
        weight = (tracks.step_counts + PRIOR_STEPS) / (cell_sums(squares, tracks.starts) + PRIOR_STEPS * usual)
        weight = weight[tracks.cell_index[rows]]
        terms = _past(tracks, np.column_stack([steps, tracks.has_step]), rows, lags)
        terms = np.dstack([terms, terms / (1 + weight * usual)[:, None, None]])
        return cls(
            tracks, rows, steps[rows], terms[:, :-1], terms[:, -1], weight, moments_of(tracks)[rows], field_degree
        )

    def take(self, keep: Array) -> "OwnPast":
        """Fitted again, on these of its steps."""
        names = ("rows", "step", "past", "steady", "weight", "moment", "covariates")
        return replace(self, **{name: own[keep] for name in names if (own := getattr(self, name)) is not None})

    @property
    def track(self) -> Array:
        return self.tracks.cell_index[self.rows]

    @cached_property
    def residual(self) -> Array:
        """(rows, dimensions)."""
        return self.unexplained(self.step[..., None])[..., 0]

    def unexplained(self, terms: Array) -> Array:
        """The residuals of any `terms` (rows, dimensions, terms) in the same regression."""
        terms = self._unshared(terms)
        for axes in self._axes:
            terms[:, axes] -= self._own[:, axes] @ self._coefficients(terms, axes)
        return terms

    def scores(self, terms: Array) -> Array:
        """(tracks, terms): the weighted sums of residual · unexplained term, which average 0 without an effect."""
        products = np.einsum("nd,ndk->nk", self.weight[:, None] * self.residual, self.unexplained(terms))
        return sum_by(self.track, products, len(self.tracks.cells))

    @property
    def gain(self) -> float:
        """The share of a steady drift in the xy plane that the cell's past does not predict."""
        coefficients = self._coefficients(self._unshared(self.step[..., None]), self._axes[0])
        steady = np.average(self.steady, axis=0, weights=self.weight)
        return 1 - float(steady @ coefficients[: len(steady), 0])

    @property
    def ends(self) -> Array:
        """(2, rows, dimensions): where each step ends, and where it would have with its residual reversed.

        The mirror rule keeps a step only if it would have been seen at both, so that losses favour neither sign.
        """
        end = self.tracks.position[self.rows + 1]
        return np.stack([end, end - 2 * self.residual])

    def stays_in_view(self, one_view: bool = False) -> Array:
        """The mirror rule at the edge of the box that each movie's points fill or, with `one_view`, those of all."""
        (low, high), movie = view_of(self.tracks), self.tracks.movie_index[self.track]
        if one_view:
            low[:], high[:] = low.min(axis=0), high.max(axis=0)
        inset = np.minimum(INSET * np.sqrt(np.sum(self.step**2, axis=0) / max(len(movie), 1)), (high - low) / 10)
        ends = self.ends
        return np.asarray(((ends >= (low + inset)[movie]) & (ends <= (high - inset)[movie])).all(axis=(0, 2)))

    @property
    def _axes(self) -> list[slice]:
        return [slice(0, 2), slice(2, 3)][: self.tracks.dimensions - 1]

    @cached_property
    def _own(self) -> Array:
        return self._unshared(self.past if self.covariates is None else np.dstack([self.past, self.covariates]))

    def _coefficients(self, terms: Array, axes: slice) -> Array:
        own = self._own[:, axes]
        weighted = (own * self.weight[:, None, None]).reshape(-1, own.shape[2]).T
        normal = weighted @ own.reshape(-1, own.shape[2])
        return np.linalg.pinv(normal, 1e-10, hermitian=True) @ (weighted @ terms[:, axes].reshape(-1, terms.shape[2]))

    def _unshared(self, terms: Array) -> Array:
        """Less the frames' means and the movies' fields."""
        flat = self._centred(terms.reshape(len(terms), terms.shape[1] * terms.shape[2]))
        for rows, basis in self._fields:
            flat[rows] -= basis @ ((basis.T * self.weight[rows]) @ flat[rows])
        return flat.reshape(terms.shape)

    def _centred(self, values: Array, rows: slice = slice(None)) -> Array:
        group, averaging = self._groups
        return values - ((averaging if len(values) == len(group) else averaging[:, rows]) @ values)[group[rows]]

    @cached_property
    def _groups(self) -> tuple[Array, "scipy.sparse.csc_array"]:
        """Each step's group, and the matrix that gives the groups' means: 0 for those that have none."""
        movie, count = self.tracks.movie_index[self.track], len(self.rows)
        crowded = np.bincount(self.moment)[self.moment] >= CROWD
        group = np.unique(np.where(crowded, self.moment, -1 - movie), return_inverse=True)[1]
        has_mean = np.bincount(movie[run_starts(self.track)[:-1]])[movie] >= CROWD
        share = has_mean * self.weight / np.bincount(group, self.weight)[group]
        return group, scipy.sparse.csc_array((share, group, np.arange(count + 1)), (group.max(initial=0) + 1, count))

    @cached_property
    def _fields(self) -> list[tuple[slice, Array]]:
        """Per movie that has a field, its steps and a basis that is orthonormal under the weights."""
        fields, axes = [], range(self.tracks.dimensions)
        for first, stop in pairwise(run_starts(self.tracks.movie_index[self.track])):
            rows, powers = slice(first, stop), list[tuple[int, ...]]()
            cells = (stop - first) / len(np.unique(self.moment[rows]))
            for degree in range(1, self.field_degree + 1):
                more = [*powers, *combinations_with_replacement(axes, degree)]
                powers = more if cells >= max(CELLS_PER_TERM * len(more), CROWD) else powers
            if powers:
                place = self.tracks.position[self.rows[rows]]
                place = (place - place.mean(axis=0)) / (place.std(axis=0).max() or 1)
                basis = self._centred(np.column_stack([place[:, own].prod(axis=1) for own in powers]), rows)
                sizes, directions = np.linalg.eigh((basis.T * self.weight[rows]) @ basis)
                real = sizes > 1e-10 * sizes.max()
                fields.append((rows, basis @ (directions[:, real] / np.sqrt(sizes[real]))))
        return fields


def _past(tracks: Tracks, steps: Array, rows: Array, lags: int) -> Array:
    """(rows, columns of `steps`, terms). Where the last lag is missing, the first has another coefficient."""
    kept, first = 1 - 1 / MEMORY, tracks.starts[tracks.cell_index[rows]]
    running = np.roll(steps, 1, axis=0) / MEMORY
    for reach in 2 ** np.arange(8):  # each pass doubles the steps that are summed, until older ones weigh nothing
        running[reach:] += kept**reach * running[:-reach]
    last = np.maximum(rows - lags, first)
    earlier = running[last] - (kept ** (last - first))[:, None] * running[first]
    recent = [steps[rows - lag] for lag in range(1, lags + 1)]
    return np.stack([*recent, recent[0] * tracks.has_step[rows - lags, None], earlier], axis=-1)
