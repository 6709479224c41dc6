"""Where a force may change abruptly: a quick look at the forecast's errors, since trying every place costs too much."""

from collections import Counter

import numpy as np

from ... import Array
from ...numerics import sum_by
from .likelihood import Forecast, Likelihood, Values
from .terms import Term, Terms

# The χ² from which a jump is worth a trial, and a pair of them.
ONE, PAIR = 9.0, 14.0
BESIDE = (1, 2, 5)  # places
MOST_JUMPS = 5  # on a line


def likely_jumps(likelihood: Likelihood, values: Values) -> list[Term]:
    """Those kept, and those that would best explain the errors of the forecast."""
    kept = [name for name in values if isinstance(name, Term)]
    return [term for term in kept if term.jump] + _suspected(likelihood, kept, likelihood.forecast(values))


def with_neighbours(jumps: list[Term], terms: Terms) -> list[Term]:
    """So that a jump can move in the next round, and its band allows for its place and width."""
    shifts = [side * apart for apart in (0, *BESIDE) for side in (-1, 1)]
    near = dict.fromkeys(term._replace(jump=term.jump + shift) for term in jumps for shift in shifts)
    return [term for term in near if 0 < term.jump < len(terms.places[term.line]) - 1]


def too_jagged(values: Values) -> bool:
    """Whether the force has more detail than a curve can show, as in an array of wells."""
    lines = Counter(name.line for name in values if isinstance(name, Term) and name.jump)
    return max(lines.values(), default=0) > MOST_JUMPS


def _suspected(likelihood: Likelihood, kept: list[Term], forecast: Forecast) -> list[Term]:
    """Takes a force to act on the next point alone, which loses little."""
    weight = 1 / forecast.variances.T
    known = likelihood.pushes(kept).reshape(len(kept), *weight.shape)
    flat, weighted = (own.reshape(len(kept), weight.size) for own in (known, known * weight))
    inverse, errors, found = np.linalg.pinv(weighted @ flat.T, 1e-10, hermitian=True), forecast.errors.T, list[Term]()
    errors = errors - (inverse @ (weighted @ errors.ravel()) @ flat).reshape(errors.shape)
    for line, (at, direction) in enumerate(likelihood.lines):
        places, along = likelihood.terms.places[line], direction * weight
        if not places[1] > places[0]:
            continue
        space = ((at - places[0]) / (places[1] - places[0])).clip(0, len(places) - 2).astype(int)
        own = np.vstack([(along * direction).sum(axis=0), (along * errors).sum(axis=0), (along * known).sum(axis=1)])
        sums = np.vstack([np.zeros(len(own)), sum_by(space, own.T, len(places) - 1).cumsum(axis=0)])
        gains = _gains(sums[:, 0], sums[:, 1], sums[:, 2:] @ inverse @ sums[:, 2:].T)
        ends = np.maximum(gains[0], gains[-1])[1:-1]
        if ends.max(initial=0) > ONE:
            found.append(Term(line, jump=int(ends.argmax()) + 1))
        if (inner := gains[1:-1, 1:-1]).max(initial=0) > max(PAIR, ends.max(initial=0) + PAIR - ONE):
            found += [Term(line, jump=int(place) + 1) for place in np.unravel_index(inner.argmax(), inner.shape)]
    return found


def _gains(weight: Array, score: Array, explained: Array) -> Array:
    """The χ² of a force between any two places, from sums up to each and what the kept terms explain of these."""
    whole, own = np.abs(weight - weight[:, None]), np.diag(explained)
    left = whole - (own + own[:, None] - 2 * explained)
    return (score - score[:, None]) ** 2 / np.where(left > 1e-6 * weight[-1], left, np.inf)
