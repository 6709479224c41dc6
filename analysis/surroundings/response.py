"""How the steps of one kind of cell depend on where the others are."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .. import Array
from ..numerics import sum_by
from .own_past import OwnPast
from .pairing import Pairing
from .rings import RingSums, Whereabouts, ring_sums

FIELD_DEGREE = 3
# Noise puts some cells that touch into the first ring, from which they seem to draw closer. That feigns a response
# of about this share of a step, which falls with the square of the distance, and which thousands of cells resolve.
FEIGNED = 0.005


@dataclass(frozen=True, eq=False)
class Response:
    """The steps of the responding cells that touch no other, and their targets in rings between the `edges`.

    Attributes
    ----------
    clear : a mask of the rows that touch no other cell.
    free : the regression on all steps.
    fit : that on the steps which the mirror rule keeps, at the first edge and at the edge of the view. Cells that
        are no targets are among its covariates.
    """

    pairing: Pairing
    edges: Array
    seen: Whereabouts
    clear: Array
    free: OwnPast
    fit: OwnPast

    @classmethod
    def of(cls, pairing: Pairing, edges: Array, usable: Array, lags: int = 2) -> "Response":
        """Of the steps that start on the rows `usable`."""
        tracks, track = pairing.tracks, pairing.tracks.cell_index
        apart = (pairing.moment.max() + 1) * tracks.movie_index[track]
        seen = Whereabouts(tracks.position, pairing.moment + apart, pairing.cell[track])
        free = OwnPast.of(tracks, usable & pairing.responds[track], lags=lags, field_degree=FIELD_DEGREE)
        end, mirrored = seen.take(free.rows + 1), free.ends[1]
        clear = ring_sums(seen, seen, edges[:1]).clear[:, 0]
        kept = free.stays_in_view() & clear[free.rows] & clear[free.rows + 1]
        kept &= ring_sums(end._replace(position=mirrored), seen, edges[:1]).clear[:, 0]
        fit = free.take(kept)
        if not pairing.target.all():
            bystanders = ring_sums(seen.take(fit.rows), seen, edges, ~pairing.target[track])
            fit = replace(fit, covariates=bystanders.towards)
        return cls(pairing, edges, seen, clear, free, fit)

    @cached_property
    def starts(self) -> Whereabouts:
        return self.seen.take(self.fit.rows)

    @cached_property
    def targets(self) -> Array:
        """A mask of their rows."""
        return self.pairing.target[self.pairing.tracks.cell_index]

    @cached_property
    def present(self) -> RingSums:
        return ring_sums(self.starts, self.seen, self.edges, self.targets)

    @cached_property
    def gain(self) -> float:
        """`OwnPast.gain`, with the targets allowed for."""
        terms = [own for own in (self.fit.covariates, self.present.towards) if own is not None]
        return replace(self.fit, covariates=np.dstack(terms)).gain

    @property
    def feigned(self) -> Array:
        """The size of the `scores` that the recording alone may give."""
        shares = np.sqrt(self.fit.weight)[:, None] * self.present.neighbours * (self.edges[0] / self.edges[:-1]) ** 2
        return FEIGNED * sum_by(self.fit.track, shares, len(self.pairing.cell))[self.pairing.responds].cumsum(axis=1)

    def scores(self, towards: Array) -> Array:
        """(responding tracks, rings), each of all the neighbours out to that ring."""
        return self.fit.scores(towards)[self.pairing.responds].cumsum(axis=1)
