"""The size of the response: the steady drift that one neighbour causes, against its distance."""

import numpy as np
import pandas as pd

from .. import Array
from ..inference import Estimate, deal, jackknife
from ..numerics import sum_by, unit_vectors
from .pull_verdict import FEWEST_CELLS
from .response import Response
from .rings import ring_sums

LEAST_GAIN = 0.1  # below it, as in pairs that turn rigidly, a cell's past predicts nearly all of any drift
FEWEST_PAIRS = 30
MOST_GROUPS = 50  # of the jackknife
# Noise blurs distances, and a pull may take time to set in. The estimate is then as little as this share of the drift.
FLATTENED = 0.7
WITHHELD = "steps are too smooth"


def drift_curve(response: Response) -> pd.DataFrame:
    """A row per ring for all neighbours, for those ahead of the cell's last step, and for those behind. Per frame."""
    every, edges = response.present, response.edges
    heading = np.nan_to_num(unit_vectors(response.fit.past[..., 0]))
    ahead = ring_sums(response.starts, response.seen, edges, response.targets, heading=heading)
    counts = np.hstack([every.neighbours, ahead.neighbours, every.neighbours - ahead.neighbours])
    pairs = counts.sum(axis=0)
    cells = response.pairing.cell[response.fit.track]
    witnesses = [len(np.unique(cells[own > 0])) for own in counts.T]
    enough, rings = (pairs >= FEWEST_PAIRS) & np.greater_equal(witnesses, FEWEST_CELLS), len(edges) - 1
    sides = np.dstack([ahead.towards, every.towards - ahead.towards])
    found = np.full((3, len(pairs)), np.nan)
    if enough.any():
        found[:, :rings][:, enough[:rings]] = drifts(response, every.towards[..., enough[:rings]]).interval
        # Those ahead lie along the heading, so whatever else a cell does along it needs a term of its own.
        of_sides = drifts(response, np.dstack([sides[..., enough[rings:]], heading]))
        found[:, rings:][:, enough[rings:]] = of_sides.take(slice(-1)).interval
    return pd.DataFrame(
        {
            "neighbours": np.repeat(["all", "ahead", "behind"], rings),
            "distance": np.tile((edges[:-1] + edges[1:]) / 2, 3),
            "nearest": np.tile(edges[:-1], 3),
            "farthest": np.tile(edges[1:], 3),
            **dict(zip(("drift", "low", "high"), found, strict=True)),
            "pairs": pairs,
            "status": np.where(enough, np.where(np.isnan(found[0]), WITHHELD, "ok"), "too few pairs"),
        }
    )


def drifts(response: Response, terms: Array) -> Estimate:
    """Each term's coefficient in their joint regression, over the gain. NaN if the gain is too small.

    The mirror rule cuts off large residuals towards and away from a near neighbour, which would flatten a plain
    slope. What a kept step tells is the sign of its residual, so its information is the square of its score.
    """
    fit, free = response.fit, response.free
    unexplained = fit.unexplained(terms)
    scores = np.einsum("nd,ndk->nk", fit.weight[:, None] * fit.residual, unexplained)
    variance = np.mean((free.weight[:, None] * free.residual**2)[response.clear[free.rows]]) or 1
    track = (np.cumsum(response.pairing.responds) - 1)[fit.track]

    def over(unit: Array) -> Estimate:
        steps = np.bincount(unit[track], minlength=unit.max() + 1)
        group = deal(steps, min(int(np.count_nonzero(steps)), MOST_GROUPS))[unit][track]
        sums = sum_by(group, scores)
        parts = np.split(scores[np.argsort(group, kind="stable")], np.cumsum(np.bincount(group))[:-1])
        information = np.array([part.T @ part for part in parts]) / variance
        value = np.linalg.pinv(information.sum(axis=0)) @ sums.sum(axis=0)
        refits = np.matvec(np.linalg.pinv(information.sum(axis=0) - information), sums.sum(axis=0) - sums)
        return jackknife(value, refits)

    replication = response.pairing.replication
    found = over(replication.cell)
    if replication.level != "cells":
        found = found.widened(over(replication.unit))
    found = found._replace(
        low=np.minimum(found.low, found.low / FLATTENED), high=np.maximum(found.high, found.high / FLATTENED)
    )
    return found.scaled(1 / response.gain if response.gain >= LEAST_GAIN else np.nan)
