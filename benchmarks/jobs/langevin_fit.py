"""Underdamped Langevin fits with measurement noise: ten tracks of 1,764 frames, each fitted alone."""

import warnings
from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd
import scipy.linalg
from statsmodels.tsa.statespace.mlemodel import MLEModel

from amoeboid.analysis.data import Tracks
from amoeboid.analysis.kinematics import Sector, Variable
from amoeboid.analysis.models.linear import LinearLangevin, fit_linear
from benchmarks.race import Race

TRUTH = LinearLangevin(
    A_x=-np.array([[0.04, 0.01], [-0.01, 0.06]]),
    A_v=-np.array([[0.6, 0.1], [-0.1, 0.6]]),
    D=np.array([[1.0, 0.3], [0.3, 1.0]]),
    noise=0.3**2 * np.eye(2),
)
FRAMES, TRACKS = 1764, 10


class StateSpaceLangevin(MLEModel):
    """The exactly discretised model. Parameters: stiffness, friction, the root of D, and the noise's two SDs."""

    def __init__(self, x):
        super().__init__(x, k_states=4, initialization="approximate_diffuse", loglikelihood_burn=2)
        self["design"], self["selection"] = np.eye(2, 4), np.eye(4)

    @property
    def start_params(self):
        x, steps = self.endog, np.diff(self.endog, axis=0)
        regressors, change = np.hstack([x[1:-1], steps[:-1]]), np.diff(steps, axis=0)
        slopes = np.linalg.lstsq(regressors, change)[0]
        root = np.linalg.cholesky(np.cov((change - regressors @ slopes).T) * 3 / 4)
        return np.concatenate([-slopes[:2].T.ravel(), -slopes[2:].T.ravel(), root[np.tril_indices(2)], [0.1, 0.1]])

    def update(self, params, **options):
        params = super().update(params, **options)
        drift = np.vstack([np.eye(2, 4, 2), -np.hstack(params[:8].reshape(2, 2, 2))])
        source = np.pad(2 * self.diffusion(params), (2, 0))
        flow = scipy.linalg.expm(np.block([[-drift, source], [np.zeros((4, 4)), drift.T]]))
        self["transition"], self["state_cov"] = flow[4:, 4:].T, flow[4:, 4:].T @ flow[:4, 4:]
        self["obs_cov"] = np.diag(params[11:] ** 2)

    @staticmethod
    def diffusion(params):
        root = np.array([[params[8], 0], params[9:11]])
        return root @ root.T


# Each estimator gives the traces of the friction and of D.
def with_amoeboid(x):
    cells = pd.DataFrame({"movie": ["1"], "cell": ["1"]})
    tracks = Tracks(position=x, frame=np.arange(len(x)), starts=np.array([0, len(x)]), cells=cells)
    variables = Variable("x", "x", 1), Variable("y", "y", 1)  # as for the peers, the mean is known to be zero
    model = fit_linear(Sector(m=1, positions=variables, velocities=(), x=x, w=x[:, :0], tracks=tracks)).process
    return -np.trace(model.A_v), np.trace(model.D)


def with_statsmodels(x):
    with warnings.catch_warnings(action="ignore"):
        found = StateSpaceLangevin(x).fit(method="lbfgs", maxiter=500, cov_type="none", disp=False, return_params=True)
    return found[4] + found[7], np.trace(StateSpaceLangevin.diffusion(found))


def with_sfi(x):
    """Its quick linear estimator. The parametric one is less biased, and over ten times slower."""
    from SFI import TrajectoryCollection, UnderdampedLangevinInference
    from SFI.bases import monomials_up_to

    inference = UnderdampedLangevinInference(TrajectoryCollection.from_arrays(X=x, dt=1.0))
    inference.compute_diffusion_constant()
    inference.infer_force_linear(monomials_up_to(1, dim=2, include_constant=False, include_v=True, rank="vector"))
    return -np.trace(inference.force_inferred(np.zeros((2, 2)), v=np.eye(2))), np.trace(inference.diffusion_average)


def check(our_traces: Any, peers: Mapping[str, Any]) -> str:
    truth = np.array([-np.trace(TRUTH.A_v), np.trace(TRUTH.D)])
    errors = {name: 100 * (np.array(traces) / truth - 1) for name, traces in {"ours": our_traces, **peers}.items()}
    # Single fits differ, because only ours also fits a correlation between the two errors.
    ours, theirs = errors["ours"], errors["statsmodels"]
    chance = 2 * (ours - theirs).std(axis=0, ddof=1) / np.sqrt(len(ours))
    if not (np.abs(ours.mean(axis=0)) <= np.abs(theirs.mean(axis=0)) + chance).all():
        raise AssertionError(f"Our fit is more biased than that of statsmodels. Errors in percent: {errors}")
    parts = []
    for name, error in errors.items():
        mean, margin = error.mean(axis=0), error.std(axis=0, ddof=1) / np.sqrt(len(error))
        parts.append(f"{name} {mean[0]:+.1f} ± {margin[0]:.1f}%, {mean[1]:+.1f} ± {margin[1]:.1f}%")
    return f"error in friction, diffusion: {'; '.join(parts)}"


def races() -> list[Race]:
    series = TRUTH.simulate(np.arange(FRAMES), np.array([0, FRAMES]), np.random.default_rng(0), TRACKS)[0]
    peers = {"statsmodels": lambda: [with_statsmodels(x) for x in series]}
    if find_spec("SFI"):  # the package StochasticForceInference
        peers["SFI"] = lambda: [with_sfi(x) for x in series]
    job = f"{TRACKS} Langevin fits with noise, {FRAMES:,} frames each"
    return [Race(job=job, ours=lambda: [with_amoeboid(x) for x in series], peers=peers, goal=30, check=check)]
