"""Forces and friction from 100 noisy tracks of 100 frames, beside both estimators of SFI.

SFI is given the terms that the truth needs, and `forces` has to find them. The error of a case is the rms over the
same data sets for all three estimators. The times are of a few of these, after a first fit that compiles: all of
`forces`, with its diagnosis, test and bands, against SFI's fit alone. Without SFI there is no race.

SFI's parametric estimator spends most of its time in compiling anew. Set `SFI_JAX_CACHE_DIR` to spare it that.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from importlib.util import find_spec
from typing import Any

import numpy as np
import scipy.signal

import amoeboid
from amoeboid.analysis.simulate import flawed
from amoeboid.analysis.simulate.forced import SUBSTEPS, double_well, forced_paths, spring
from amoeboid.analysis.simulate.output import tracks_of
from benchmarks.race import Clock, Race, SelfTimed, best_time

CELLS, FRAMES = 100, 100
DATA_SETS = 10
ESTIMATORS = {"linear": (3, 5), "parametric": (1, 50)}  # the data sets that are timed, and the goal against each


def squared(v):
    return (v * v).mean(axis=-1, keepdims=True)


def white(rng, shape):
    return rng.standard_normal(shape)


def heavy(rng, shape):
    return rng.standard_t(3, shape) / 3**0.5


def lasting(rng, shape):
    return scipy.signal.lfilter([0.75**0.5], [1, -0.5], white(rng, shape), axis=0)


@dataclass(frozen=True)
class Case:
    """The friction is (linear + cubic · squared speed per axis) · v. The force has this `degree` along x."""

    axes: int
    force: Callable = double_well
    degree: int = 3
    linear: float = 1 / 3
    cubic: float = 0.0
    kicks: float = 6.0
    noise: float = 0.75
    errors: Callable = white
    blur: bool = False
    growing: float = 0.0

    def acceleration(self, x, v):
        return self.force(x) - (self.linear + self.cubic * squared(v)) * v

    @cache  # noqa: B019 - the cases live as long as the module
    def filmed(self, seed):
        """The tracks, and the true positions and velocities of all frames."""
        rng = np.random.default_rng(seed)
        truth = forced_paths(
            rng,
            self.acceleration,
            CELLS,
            FRAMES,
            axes=self.axes,
            kicks=self.kicks,
            spread=0.2,
            kick_factor=lambda x, v: np.sqrt(1 + self.growing * (squared(v) / 9 - 1)),
        )
        seen = truth[0].reshape(FRAMES, SUBSTEPS, CELLS, -1).mean(axis=1) if self.blur else truth[0, ::SUBSTEPS]
        seen = np.pad(seen + self.noise * self.errors(rng, seen.shape), [(0, 0), (0, 0), (0, 2 - self.axes)])
        tracks = flawed.with_gaps(tracks_of(seen, np.nan), rng, 0.05)
        return tracks, *truth[:, ::SUBSTEPS].reshape(2, -1, self.axes)


CUBIC = {"force": lambda x: -0.02 * x, "degree": 1, "linear": 0.1, "cubic": 0.012}
CASES = {
    "1-D, a spring": Case(1, spring, 1),
    "1-D, a double well": Case(1),
    "1-D, coarse frames": Case(1, linear=1, kicks=18, noise=1),
    "1-D, cubic friction": Case(1, **CUBIC),
    "1-D, noise with heavy tails": Case(1, errors=heavy),
    "1-D, noise that lasts": Case(1, errors=lasting),
    "1-D, kicks that grow with speed": Case(1, growing=0.25),
    "2-D, a double well": Case(2),
    "2-D, cubic friction": Case(2, **CUBIC),
    "2-D, blur and noise with heavy tails": Case(2, errors=heavy, blur=True),
}


# Each estimator gives the acceleration at the true positions and velocities.
def with_amoeboid(case, seed):
    tracks, x, v = case.filmed(seed)
    padded = (np.pad(own, [(0, 0), (0, 2 - case.axes)]) for own in (x, v))
    return amoeboid.ForceModel(tracks).acceleration(*padded)[:, : case.axes]


@cache  # so that JAX may use again what it has compiled
def true_terms(axes, degree, cubic):
    import jax.numpy as jnp
    from SFI.statefunc import make_basis

    def terms(x, *, v):
        along = zip(jnp.eye(axes), x / 20, (degree, 1), strict=False)
        forces = [axis * place**power for axis, place, highest in along for power in range(highest + 1)]
        return jnp.stack([*forces, v, *[squared(v) * v / 9] * cubic], axis=-1)

    count = terms(np.ones(axes), v=np.ones(axes)).shape[1]
    return make_basis(terms, dim=axes, rank=1, n_features=count, needs_v=True)


def with_sfi(case, seed, estimator):
    import jax.numpy as jnp
    from SFI import TrajectoryCollection, UnderdampedLangevinInference

    tracks, x, v = case.filmed(seed)
    position, seen = np.zeros((FRAMES, CELLS, case.axes)), np.zeros((FRAMES, CELLS), bool)
    position[tracks.frame, tracks.cell_index] = tracks.position[:, : case.axes]
    seen[tracks.frame, tracks.cell_index] = True
    basis = true_terms(case.axes, case.degree, bool(case.cubic))
    inference = UnderdampedLangevinInference(TrajectoryCollection.from_arrays(X=position, dt=1.0, mask=seen))
    if estimator == "linear":
        inference.compute_diffusion_constant()
        inference.infer_force_linear(basis)
    else:
        inference.infer_force(basis)
    return np.asarray(inference.force_inferred(jnp.asarray(x), v=jnp.asarray(v)))


def error(case, accelerations):
    """The rms over the data sets of the error as a share of the truth, in percent."""
    truths = [case.acceleration(*case.filmed(seed)[1:]) for seed in range(len(accelerations))]
    shares = [np.sum((own - true) ** 2) / np.sum(true**2) for own, true in zip(accelerations, truths, strict=True)]
    return 100 * np.sqrt(np.mean(shares))


def check(case: Case, estimator: str, _: Any, peers: Mapping[str, Any]) -> str:
    (timed,) = peers.values()
    theirs = error(case, [*timed, *(with_sfi(case, seed, estimator) for seed in range(len(timed), DATA_SETS))])
    ours = error(case, [with_amoeboid(case, seed) for seed in range(DATA_SETS)])
    words = f"error in the acceleration over {DATA_SETS} data sets: ours {ours:.1f}%, SFI {theirs:.1f}%"
    if not ours <= theirs:
        raise AssertionError(words)
    return words


@dataclass(frozen=True)
class Warm(SelfTimed):
    """Fits of the first data sets, timed after a fit of another."""

    fit: Callable[[int], Any]
    count: int

    def timed(self, clock: Clock) -> tuple[float, Any]:
        self.fit(DATA_SETS)
        return best_time(lambda: [self.fit(seed) for seed in range(self.count)], clock)


def race(name: str, estimator: str) -> Race:
    case, (count, goal) = CASES[name], ESTIMATORS[estimator]
    return Race(
        job=f"Forces in {name}, {count} × {CELLS * FRAMES:,} points",
        ours=lambda: [amoeboid.forces(replace(case.filmed(seed)[0])) for seed in range(count)],  # diagnosed anew
        peers={f"SFI {estimator}": Warm(partial(with_sfi, case, estimator=estimator), count)},
        goal=goal,
        check=partial(check, case, estimator),
    )


def races() -> list[Race]:
    # The package is StochasticForceInference.
    return [race(name, estimator) for name in CASES for estimator in ESTIMATORS] if find_spec("SFI") else []
