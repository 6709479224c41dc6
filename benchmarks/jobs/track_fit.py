"""The whole `langevin` analysis of tracks alone, against one statsmodels fit of the one-time model."""

from copy import copy
from functools import partial

import numpy as np
from statsmodels.tsa.statespace.mlemodel import MLEModel

from amoeboid.analysis.dynamics.langevin import langevin
from amoeboid.analysis.simulate.persistent import PersistentSimulation, simulate_persistent
from benchmarks.race import Race

PEER = "one statsmodels MLEModel fit"
DIFFUSE = 1e6


class OneTimeWalk(MLEModel):
    """Position and velocity, with drift and noise. The x and y of every track are joined into one series.

    Parameters: the logarithms of time, diffusion coefficient and noise, then the drift along x and y.
    """

    def __init__(self, tracks):
        first = tracks.starts[tracks.cell_index]
        spans = tracks.frame[tracks.starts[1:] - 1] - tracks.frame[tracks.starts[:-1]] + 1
        ends = spans.cumsum()
        position = np.full((2, ends[-1]), np.nan)
        slots = (ends - spans)[tracks.cell_index] + tracks.frame - tracks.frame[first]
        position[:, slots] = (tracks.position - tracks.position[first]).T
        super().__init__(position.ravel(), k_states=2, loglikelihood_burn=0)
        self.age = np.arange(ends[-1]) - np.repeat(ends - spans, spans)
        self.track_ends = np.concatenate([ends, ends + ends[-1]]) - 1
        self.steps = tracks.increments(tracks.position)[tracks.has_step]
        self["design"], self["selection"] = [[1.0, 0.0]], np.eye(2)

    @property
    def start_params(self):
        variance = self.steps.var(axis=0).mean()
        return np.array([np.log(2), np.log(variance), np.log(variance / 10) / 2, *self.steps.mean(axis=0)])

    def update(self, params, **kwargs):
        params = super().update(params, **kwargs)
        time, diffusion, noise = np.exp(params[:3])
        kept, variance = np.exp(-1 / time), diffusion / time
        shared = diffusion * (1 - kept) ** 2
        spread = diffusion * (2 - time * (3 - 4 * kept + kept**2))
        start = np.diag([DIFFUSE, variance])
        transition, kicks = np.empty((2, 2, 2, self.nobs), params.dtype)
        transition[:] = np.array([[1, time * (1 - kept)], [0, kept]])[..., None]
        kicks[:] = np.array([[spread, shared], [shared, variance * (1 - kept**2)]])[..., None]
        transition[..., self.track_ends], kicks[..., self.track_ends] = 0, start[..., None]
        self["transition"], self["state_cov"], self["obs_cov"] = transition, kicks, [[noise**2]]
        self["obs_intercept"] = np.outer(params[3:], self.age).reshape(1, -1)
        self.initialize_known(np.zeros(2, params.dtype), start)


def fit_with_statsmodels(tracks):
    """Time, diffusion coefficient and noise, in frames."""
    return np.exp(OneTimeWalk(tracks).fit(method="lbfgs", maxiter=500, disp=False, return_params=True)[:3])


def check(tracks, findings, peers):
    one = findings.tables["models"].query("model == 'one'").iloc[0]
    frame = tracks.units.per_frame
    ours = np.array([one["longest_time"] / frame, one["diffusion"] * frame, one["noise"]])
    # Ours integrates the drift out, which raises time and diffusion by about one part in the number of tracks.
    np.testing.assert_allclose(ours, peers[PEER], rtol=0.02)
    return f"time, D and noise within {np.abs(ours / peers[PEER] - 1).max():.1%}"


def races():
    flaws = {"drift": (0.3, -0.2), "gaps": 0.05, "speed_spread": 0.3}
    inputs = {
        "50 × 60 points": PersistentSimulation(**flaws),
        "1,000 short ragged tracks": PersistentSimulation(cells=1000, frames=25, ragged=True, **flaws),
        "5 × 4,000 points": PersistentSimulation(cells=5, frames=4000, **flaws),
        "300 × 60 points, two times": PersistentSimulation(cells=300, persistence=(8, 0.8), diffusion=(3, 1), **flaws),
    }
    for name, options in inputs.items():
        tracks = simulate_persistent(options)
        yield Race(
            job=f"Whole langevin analysis of tracks, {name}",
            ours=lambda tracks=tracks: langevin(copy(tracks)),  # a copy has not been diagnosed yet
            peers={PEER: partial(fit_with_statsmodels, tracks)},
            goal=10,
            check=partial(check, tracks),
        )
