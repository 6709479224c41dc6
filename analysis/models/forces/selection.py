"""Which terms the data support: a stepwise search on the quadratic form of the likelihood."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import scipy

from ... import Array
from .dynamics import BY_SPEED, PARAMETERS
from .likelihood import RIDGE, Name, Quadratic
from .terms import Term

# In χ²: what a choice costs for each degree, and for each term that it brings in. One term alone so needs z = 3.3.
PER_DEGREE, PER_TERM = 8.0, 3.0
MATTERS = 0.001  # the χ² per value that a term other than the force's must gain, however many values there are
# What kicks that grow must gain besides, alone and for each nonlinear friction. The filter's own error can gain nearly
# as much there, since it takes the velocity as Gaussian, and is late to learn which cells are fast.
ALONE, TOGETHER = 0.001, 0.0025


class Choice(NamedTuple):
    members: frozenset[int]
    cost: float


def supported(quadratic: Quadratic, always: Sequence[Name], jumps: Sequence[Term]) -> list[Name]:
    """A polynomial comes with its ancestors, or all of one degree come together. So may two of the `jumps`."""
    names, kept = quadratic.names, frozenset(quadratic.numbers(always).tolist())
    is_term = np.array([isinstance(name, Term) for name in names])
    of_terms = _dispersion(quadratic, np.flatnonzero([isinstance(n, Term) and bool(n.powers) for n in names]))
    of_others = _dispersion(quadratic, np.flatnonzero(~is_term))
    polynomials = [name for name in names if isinstance(name, Term) and name.powers]

    def choices(families: Iterable[Sequence[Term]], extra: float = 0) -> list[Choice]:
        costs = {
            frozenset(quadratic.numbers(family).tolist()) - kept: extra + PER_DEGREE * max(family[-1].degree, 1)
            for family in families
        }
        return [Choice(members, of_terms * cost) for members, cost in costs.items() if members]

    least = max(of_others * (PER_DEGREE + PER_TERM), MATTERS * quadratic.forecast.errors.size) - of_terms * PER_TERM
    sparse = choices(term.ancestors for term in polynomials)
    sparse += [Choice(frozenset([n]), least) for n in np.flatnonzero(~is_term).tolist() if n not in kept]
    walls = choices(([name] for name in names if isinstance(name, Term) and not name.powers), PER_DEGREE)
    # Neither side of a narrow barrier gains much alone.
    walls += choices((pair for pair in combinations(jumps, 2) if pair[0].line == pair[1].line), 3 * PER_DEGREE)
    degrees = sorted({term.degree for term in polynomials})
    whole = choices(([term for term in polynomials if term.degree <= degree] for degree in degrees), PER_DEGREE)
    search = _Search(quadratic, kept, of_terms * PER_TERM)
    # What is taken first can bar the way to something simpler, as a wall does to the polynomial that it mimics.
    found = [search.improved(search.improved([], first), sparse + walls + whole) for first in (sparse, sparse + walls)]
    chosen = [names[number] for number in sorted(search.members(max(found, key=search.worth)))]
    # Kicks that grow with speed would pass for a friction that falls with it.
    if "falling" in chosen and "growing" not in always:
        return supported(quadratic, [*always, "growing"], jumps)
    return chosen


def _dispersion(quadratic: Quadratic, numbers: Array) -> float:
    """By what factor the groups differ more than the model's errors allow, if they do."""
    inverse, groups = quadratic.inverse(numbers), len(quadratic.scores)
    scores, informations = quadratic.scores[:, numbers], quadratic.informations[:, numbers[:, None], numbers]
    left = scores - informations @ (inverse @ scores.sum(axis=0))
    return max(float(np.sum(left @ inverse * left)) / len(numbers) * groups / max(groups - 1, 1), 1.0)


class _Search:
    def __init__(self, quadratic: Quadratic, kept: frozenset[int], per_term: float) -> None:
        self.kept, self.per_term, self.gains = kept, per_term, dict[frozenset[int], float]()
        self.information = quadratic.information + np.diag(RIDGE * np.diag(quadratic.information) + RIDGE)
        start = quadratic.values.copy()
        start[list(kept)] = 0  # they are free in any case, and large values would cost digits
        self.target = quadratic.scores.sum(axis=0) + self.information @ start
        self.positive = np.array([isinstance(name, str) and PARAMETERS[name].low == 0 for name in quadratic.names])
        self.positive[list(kept)] = False
        self.by_speed = {name: number for number, name in enumerate(quadratic.names) if name in BY_SPEED}
        self.size = quadratic.forecast.errors.size

    def members(self, choices: Sequence[Choice]) -> frozenset[int]:
        return self.kept.union(*(choice.members for choice in choices))

    def worth(self, choices: Sequence[Choice]) -> float:
        if (members := self.members(choices)) not in self.gains:
            own = np.fromiter(members, int)
            target = self.target[own]
            _, top, failed = scipy.linalg.lapack.dposv(self.information.take(own, 0).take(own, 1), target)
            self.gains[members] = -np.inf if failed or (top[self.positive[own]] < 0).any() else float(top @ target)
            by_speed = [name for name, number in self.by_speed.items() if number in members]
            self.gains[members] -= self.size * (ALONE + TOGETHER * (len(by_speed) - 1)) * ("growing" in by_speed)
        return self.gains[members] - self.per_term * len(members) - sum(choice.cost for choice in choices)

    def improved(self, choices: list[Choice], offered: Sequence[Choice]) -> list[Choice]:
        """Drop a choice or shrink it if that helps, or else add the best, in place of those that it includes."""
        while True:
            fewer = [[own for own in choices if own is not dropped] for dropped in choices]
            pairs = zip(fewer, choices, strict=True)
            less = [[*rest, new] for rest, dropped in pairs for new in offered if new.members < dropped.members]
            best = max([choices, *fewer, *less], key=self.worth)
            if best is choices:
                hopeful = self._hopeful(choices, offered)
                more = ([*(own for own in choices if not own.members <= new.members), new] for new in hopeful)
                best = max([choices, *more], key=self.worth)
            if not self.worth(best) > self.worth(choices) + 1e-6:
                return choices
            choices = best

    def _hopeful(self, choices: list[Choice], offered: Sequence[Choice]) -> list[Choice]:
        """Without those that cannot pay for themselves: most are single terms, whose gains come all at once."""
        members = self.members(choices)
        own = np.fromiter(members, int)
        across = self.information[own]
        _, shares, failed = scipy.linalg.lapack.dposv(across[:, own], across)
        if failed:
            return list(offered)
        left = np.diag(self.information) - np.sum(across * shares, axis=0)
        gains = ((self.target - self.target[own] @ shares) ** 2 / left.clip(1e-150)).tolist()

        def may_pay(new: Choice) -> bool:
            if len(added := new.members - members) != 1:
                return True
            saved = sum(own.cost for own in choices if own.members <= new.members)
            return gains[min(added)] + saved > new.cost + self.per_term

        return list(filter(may_pay, offered))
