"""Does a cell's next step depend on where it is, beyond what its own past foretells?"""

import numpy as np

from .. import Array
from ..inference import sign_flip_test
from ..models.forces import ForceModel, Terms
from ..quality import diagnose
from .own_past import OwnPast

DEGREE = 3


def position_test(model: ForceModel, seed: int) -> float:
    """The p of polynomials of the model's coordinates, the smoothest weighing most. No fit of the force enters.

    It is NaN with fewer than three cells.
    """
    series, diagnosis = model.tested, diagnose(model.tracks)
    landscape, terms, rows = series.landscape, Terms(series), np.sort(series.rows)
    tracks = landscape.tracks.take_rows(rows)
    coordinates, outward = landscape.locate(tracks.position, rows)
    focal = np.isfinite(coordinates[:, 0])
    # The box of a movie with few cells is made by their own turns, so the mirror rule gets that of all movies.
    # Their own edges count only where tracks are seen to be lost.
    if tracks.movie_index.any():
        focal[np.searchsorted(rows, series.rows)] &= np.roll(series.clear, -1)
    # Steps foretell smoothed ones from beyond the filter's reach, and the position would stand in for those left out.
    past = OwnPast.of(tracks, focal, lags=2 + 2 * diagnosis.reach)
    past = past.take(past.stays_in_view(one_view=True)) if len(past.rows) else past
    if not len(past.rows):
        return np.nan
    tested = [term for term in terms.polynomials(DEGREE) if not terms.is_uniform(term)]
    sampled = terms.at(coordinates[past.rows], None if outward is None else outward[past.rows])
    sizes = np.empty((len(tested), len(past.rows), tracks.dimensions))
    lines = {
        term.line: np.broadcast_to(sampled.directions[term.line], (len(past.rows), landscape.axes)) for term in tested
    }
    lines = {line: landscape.in_lab(direction, rows[past.rows]) for line, direction in lines.items()}
    for size, term in zip(sizes, tested, strict=True):
        np.multiply(sampled.size(term)[:, None], lines[term.line], out=size)
    # A constant pull towards a structure is as smooth as a spring.
    weights = 1 / np.array([term.degree + landscape.by_distance for term in tested])
    # Motion to or from the middle, the commonest kind, counts once more as a whole.
    inwards = np.array([term.degree == term.powers[term.line] == 1 for term in tested]) / np.sqrt(terms.coordinates)
    inwards *= terms.coordinates > 1

    def statistic(z: Array) -> Array:
        return z**2 @ weights**2 + (z @ inwards) ** 2

    scores = past.scores(np.ascontiguousarray(sizes.transpose(1, 2, 0)))
    replication = diagnosis.replication.take(np.unique(model.tracks.cell_index[rows]))
    return sign_flip_test(scores, replication, seed, statistic)
