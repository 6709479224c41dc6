"""The search for the force, the friction and the terms that they need."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ... import Array, FitError
from ...inference import SHORTEST_RESOLVED, Estimate, jackknife
from .dynamics import BLURRED, BY_DIRECTION, BY_SPEED, PARAMETERS, Dynamics
from .jumps import likely_jumps, too_jagged, with_neighbours
from .likelihood import DIFFERENCE, Likelihood, Name, Quadratic, Values
from .selection import supported
from .series import Series
from .terms import Term, Terms

FIRST_DEGREE, LOOK_AHEAD = 3, 2
FURTHER = 4  # degrees along each coordinate, so that the bands leave room for a jump too small to be found
ROUGH = 0.4  # see `Likelihood.roughness`
MOST_ROUNDS, MOST_STEPS, MOST_HALVINGS = 8, 20, 6
# The χ² of a step after which terms can be chosen, of one that needs no check, and of one that ends the search.
NEAR, SAFE, SETTLED = 300.0, 30.0, 8.0
USUAL_JITTER = 0.06  # of noise that is a quarter of a step, and far from white or Gaussian
LONGEST_STEP = 1.0  # of any of the `PARAMETERS` but the jitter, which has no natural scale


@dataclass(frozen=True, eq=False)
class ForceFit:
    """`values` of the terms `kept` and of the jitter, and the likelihood's shape in all that were on offer.

    Lengths are in `series.length`, and times in strides.
    """

    likelihood: Likelihood
    values: Values
    kept: Sequence[Name]
    quadratic: Quadratic

    @property
    def series(self) -> Series:
        return self.likelihood.series

    @property
    def terms(self) -> Terms:
        return self.likelihood.terms

    @cached_property
    def dynamics(self) -> Dynamics:
        return self.likelihood.dynamics(self.values)

    @cached_property
    def coefficients(self) -> dict[Term, float]:
        """Those of the force itself."""
        return {name: self.dynamics.inertia * value for name, value in self.values.items() if isinstance(name, Term)}

    @property
    def is_nonlinear(self) -> bool:
        """Whether the friction is."""
        return "rising" in self.values or "falling" in self.values

    @cached_property
    def wider(self) -> list[Name]:
        return _wider(self.terms, self.quadratic.names, self.values)

    def estimates(self, quantity: Callable[[Values], Array], terms: Sequence[Term] = ()) -> tuple[Estimate, Estimate]:
        """With the kept terms, and with the `wider` ones. Of the force's terms, it depends on `terms` alone.

        An interval is that of the model's own errors or of a jackknife over the replicates, whichever is wider.
        """
        value = quantity(self.values)
        slopes = np.zeros((len(self.quadratic.names), len(value)))
        varied: list[Name] = [*(name for name in self.wider if isinstance(name, str)), *terms]
        for number, name in zip(self.quadratic.numbers(varied), varied, strict=True):
            slopes[number] = (
                quantity(self.values | {name: self.values.get(name, 0) + DIFFERENCE}) - value
            ) / DIFFERENCE
        found = []
        for shift, refits, covariance in self._uncertainties:
            error = np.sqrt(np.sum(slopes * (covariance @ slopes), axis=0).clip(0))
            own = Estimate.of(value + shift @ slopes, error, np.inf, len(refits))
            found.append(own.widened(jackknife(own.value, refits @ slopes)))
        return found[0], found[1]

    @cached_property
    def _uncertainties(self) -> list[tuple[Array, Array, Array]]:
        """For the kept and the wider terms: the way to their best values, that without each group, their covariance."""
        quadratic, found = self.quadratic, []
        held = np.array([self.values.get(name, 0.0) for name in quadratic.names])
        for names in (self.kept, self.wider):
            free, covariance = quadratic.numbers(names), np.zeros_like(quadratic.information)
            covariance[free[:, None], free] = self.series.stride * quadratic.inverse(free)  # a stride's starts overlap
            shift = (quadratic.best(free, held) - held) * (names is self.wider)
            found.append((shift, quadratic.best(free, held, without_groups=True) - held, covariance))
        return found


def fit_force(series: Series) -> ForceFit:
    """Climb with the terms at hand, choose anew among all, and repeat until the choice brings nothing new."""
    terms = Terms(series)
    likelihood, axes = Likelihood(terms), series.landscape.axes
    named: list[Name] = [name for name, own in PARAMETERS.items() if own.axes <= axes]
    always = [name for name in named if not PARAMETERS[str(name)].optional or (name == "jitter" and series.smoothed)]
    always += [] if series.landscape.by_distance else terms.polynomials(0)
    values = dict.fromkeys([*always, *terms.polynomials(FIRST_DEGREE if terms.coordinates < 3 else 1)], 0.0)
    values, tried, force_grew = values | _first_guess(series), list[set[Name]](), True
    size, far = np.inf, True
    for rounds_left in reversed(range(MOST_ROUNDS)):
        likelihood.refine(values)
        values = _climbed(likelihood, values) if far else values
        likelihood.refine(values)
        hidden = _hidden(likelihood, values)
        named = [name for name in named if name not in hidden]
        values = {name: value for name, value in values.items() if name not in hidden}
        jumps = likely_jumps(likelihood, values)
        offered = [*named, *_polynomials(terms, values), *terms.walls, *with_neighbours(jumps, terms)]
        quadratic = likelihood.quadratic(values, offered if force_grew else _wider(terms, offered, values))
        tried.append(set(values))
        chosen = supported(quadratic, always, jumps)
        chosen = list(values) if set(chosen) in tried or not rounds_left else chosen
        values, size = _stepped(likelihood, quadratic, chosen)
        new, dropped = set(chosen) - tried[-1], tried[-1] - set(chosen)
        # The quadratic form is all but exact in the terms of the force, but not in the others.
        if too_jagged(values):
            return ForceFit(likelihood, values, chosen, quadratic)
        if not new and all(isinstance(name, Term) for name in dropped) and size < SETTLED + 3 * len(dropped):
            break
        force_grew = any(isinstance(name, Term) for name in new)
        far = size > NEAR or (size > SAFE and any(isinstance(name, str) for name in new))
    if not size < NEAR:
        raise FitError("The search for the force did not settle.")
    return ForceFit(likelihood, _with_some_jitter(quadratic, values), list(values), quadratic)


def _hidden(likelihood: Likelihood, values: Values) -> tuple[str, ...]:
    """The parameters for which what happens within one step would pass."""
    if values["friction"] * SHORTEST_RESOLVED > 1:  # the velocity is forgotten by then
        return *BY_SPEED, *BY_DIRECTION
    return BY_SPEED if likelihood.series.stride > 1 or likelihood.roughness(values) > ROUGH else ()


def _with_some_jitter(quadratic: Quadratic, values: Values) -> Values:
    """Blur, and noise that lasts or has heavy tails, act as a jitter. Too slight to be shown, it biases the friction.

    So one that was not kept is fitted too, and shrunk by how uncertain it is beside the usual ones.
    """
    if "jitter" in values:
        return values
    names = [*values, "jitter"]
    own = quadratic.numbers(names)
    change, variance = (_top(quadratic, own) - _top(quadratic, own[:-1]))[own], quadratic.inverse(own)[-1, -1]
    if (best := change[-1]) >= 0 or not variance > 0:
        change *= USUAL_JITTER**2 / (USUAL_JITTER**2 + variance)
    else:
        # Less than none is blur. A shutter is mostly open for a moment or all the time, so the evidence for any
        # blur is taken as that for all of it, as far as the data allow and can tell the two apart.
        evident, distinct = -np.expm1(-np.square([best, BLURRED]) / variance / 2)
        change *= max(BLURRED * evident * distinct, best - np.sqrt(variance)) / best
    found = {name: values.get(name, 0.0) + more for name, more in zip(names, change.tolist(), strict=True)}
    return {n: float(np.clip(v, *PARAMETERS[n][:2])) if isinstance(n, str) else v for n, v in found.items()}


def _polynomials(terms: Terms, values: Values) -> list[Term]:
    degree = max([FIRST_DEGREE, *(name.degree + LOOK_AHEAD for name in values if isinstance(name, Term))])
    return list(dict.fromkeys([*terms.polynomials(degree), *terms.powers(degree + FURTHER)]))


def _wider(terms: Terms, offered: Sequence[Name], values: Values) -> list[Name]:
    """With the terms that may have been missed: polynomials of a higher degree, jumps, and walls where there is one."""
    polynomials = set(_polynomials(terms, values))
    sides = {(name.line, name.wall > 0) for name in values if isinstance(name, Term) and name.wall}
    return [
        name
        for name in offered
        if isinstance(name, str)
        or name.jump
        or name in polynomials
        or (name.wall and (name.line, name.wall > 0) in sides)
    ]


def _first_guess(series: Series) -> Values:
    """A free walk with a little noise, whose successive steps are as alike as these."""
    noise = max(0.04, -series.persistence)
    rate = float(np.clip(-1.5 * np.log(max(series.persistence + 2 * noise, 0.01)), 0.05, 2))
    kicks = max(1 - 2 * noise, 0.02) * rate**3 / (rate + np.expm1(-rate)) / (1 + rate**2)
    sizes = series.step_variance.clip(1e-4)
    guess: Values = {"friction": rate, "kicks": np.log(kicks * sizes[:2].mean()), "noise": noise * sizes[:2].min()}
    if len(sizes) == 3:
        guess |= {"kicks along z": np.log(sizes[2] / sizes[:2].mean()), "noise along z": noise * sizes[2]}
    return guess | {"spread": 0.1}


def _climbed(likelihood: Likelihood, values: Values) -> Values:
    for _ in range(MOST_STEPS):
        values, size = _stepped(likelihood, likelihood.quadratic(values, list(values)), list(values))
        if size < NEAR:
            break
    return values


def _stepped(likelihood: Likelihood, quadratic: Quadratic, names: Sequence[Name]) -> tuple[Values, float]:
    """A step of Fisher's scoring in these parameters, with the others set to 0; and its length as a χ²."""
    own, here = quadratic.numbers(names), quadratic.values
    step = _top(quadratic, own) - here
    size, promised = step @ quadratic.information @ step, 2 * quadratic.scores.sum(axis=0) @ step
    # The scores are not quite the likelihood's slopes, so it may fall a little.
    allowed = quadratic.forecast.misfit + SETTLED + 2 * max(size - promised, 0)
    for share in 0.5 ** np.arange(MOST_HALVINGS):
        values = dict(zip(names, (here + share * step)[own].tolist(), strict=True))
        if size < SAFE or likelihood.forecast(values).misfit < allowed:
            return values, float(size)
        if np.delete(here, own).any():  # there is no halfway point without the dropped terms: climb anew from here
            return values, np.inf
    if size > NEAR:
        raise FitError("The search for the force is stuck.")
    return dict(zip(names, here[own].tolist(), strict=True)), 0.0


def _top(quadratic: Quadratic, own: Array) -> Array:
    """The best values of these numbers that are within bounds and within reach, with the others at 0."""
    here = quadratic.values
    low, high = np.transpose([PARAMETERS[n][:2] if isinstance(n, str) else (-np.inf, np.inf) for n in quadratic.names])
    reach = np.array([LONGEST_STEP if isinstance(n, str) and n != "jitter" else np.inf for n in quadratic.names])
    low, high = np.maximum(low, here - reach), np.minimum(high, here + reach)
    free, top = own, np.where(np.isin(np.arange(len(here)), own), here, 0)
    while True:
        top = quadratic.best(free, top)
        beyond = (np.abs(top - top.clip(low, high)) * np.sqrt(np.diag(quadratic.information)))[free]
        if not beyond.any():
            return top
        worst = free[beyond.argmax()]
        top[worst], free = np.clip(top[worst], low[worst], high[worst]), free[free != worst]
