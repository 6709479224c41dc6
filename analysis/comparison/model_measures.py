"""The models' numbers for each replicate, from one fit to all of its tracks."""

from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from ..data import Tracks
from ..errors import FitError, UnsuitableData
from ..inference import typical_span, within_reach
from ..kinematics import Sector, sectors_of_motion
from ..kinematics.moments import LUU, UU, Estimator, pair_estimator, series_of
from ..models import FittedModel, ModelOptions, fit_model
from ..models.maxent import Snapshots, default_sigma, solve_bounds, typical_step
from ..models.spread import MISFIT
from ..models.walk import CONVINCING, WalkFit, WalkModel, WalkSector, advantage
from ..motility import MODEL_MEASURES
from ..parts import Part, movies_of
from ..progress import report_progress

ALIKE_SPANS = 1.25
MOST_FITTED = 12  # conditions, beyond which models are fitted only if their measures are named
FIELD = ("Hx", "Hy", "Hz")
COLLECTIVE = ("J", *FIELD)
Values = dict[str, float]


def model_measures(conditions: list[Part], unit: str, wanted: Collection[str]) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """A row per condition and replicate, NaN where a fit failed or left a time unresolved, and what was done."""
    spans = [_typical_span(part.tracks) for part in conditions]
    piece = int(min(spans)) + 1 if max(spans) > ALIKE_SPANS * min(spans) else None
    fits: list[Callable[[Tracks], Values]] = []
    sentences = []
    if set(wanted) & set(MODEL_MEASURES) - set(COLLECTIVE):
        fits.append(lambda part: _dynamics(_cut(part, piece) if piece else part))
        if piece:
            sentences.append(
                f"The conditions' tracks differ in length, which alone can change a fitted time. The models were "
                f"therefore fitted to pieces of at most {piece:,} frames."
            )
    if set(wanted) & set(COLLECTIVE) and conditions[0].tracks.provenance.shared_clock:
        fits.append(_coupling_and_field)
    replicates = [replicate for condition in conditions for replicate in condition.split(unit)]
    rows: list[Values] = []
    failures: dict[str, list[str]] = {}
    for replicate in replicates:
        name = " ".join(replicate.key.values()).strip()
        report_progress(len(rows) / len(replicates), f"Fitting {name}")
        rows.append({})
        for fit in fits:
            try:
                rows[-1] |= fit(replicate.tracks)
            except (FitError, UnsuitableData) as error:
                failures.setdefault(str(error), []).append(name)
    sentences += [f"A model was not fitted to {', '.join(names)}. {reason}" for reason, names in failures.items()]
    keys = pd.MultiIndex.from_frame(pd.DataFrame([replicate.key for replicate in replicates]))
    return pd.DataFrame(rows, index=keys, dtype=float), tuple(sentences)


def _cut(tracks: Tracks, frames: int) -> Tracks:
    """Each track as pieces that cover at most this many frames."""
    piece = tracks.age // frames
    starts = np.union1d(tracks.starts, np.flatnonzero(np.diff(piece)) + 1)
    return replace(
        tracks, starts=starts, cells=tracks.cells.iloc[tracks.cell_index[starts[:-1]]].reset_index(drop=True)
    )


def _coupling_and_field(tracks: Tracks) -> Values:
    """Means over movies, each with its own rounding step: one for all would make slow cells look aimless.

    H is kept as components. Its length grows by chance alone as the cells get fewer.
    """
    found = []
    for movie in movies_of(tracks):
        fit = solve_bounds(*Snapshots.of(movie.steps, default_sigma(typical_step(movie.steps))).box())
        if fit.status == "ok":
            found.append((fit.J, *fit.H))
    return dict(zip(COLLECTIVE, np.mean(found, axis=0), strict=False)) if found else {}


def _dynamics(tracks: Tracks) -> Values:
    # A choice of time scales in each replicate would make its numbers jump.
    model = fit_model(tracks, ModelOptions(time_scales="one"))
    if not isinstance(model, WalkModel):
        return _sectors(model)
    planar = model.of(sectors_of_motion(tracks)[1])
    assert isinstance(planar, WalkSector)
    # Its values are called effective, since a second time would make cells spread further. None makes them spread less.
    verdict, misfit = planar.support.verdict, planar.support.misfit
    if verdict != "supported" and (verdict != "misfit" or misfit < 1 / MISFIT):
        raise UnsuitableData(f"The persistent walk gives no time or diffusion there ({verdict}).")
    return _walk(planar.fit, tracks)


def _walk(fit: WalkFit, tracks: Tracks) -> Values:
    per_frame = tracks.units.per_frame
    (time,) = fit.walk.times
    if advantage(fit.fits["one"], fit.fits["none"]) <= CONVINCING:
        return {"model_diffusion": fit.walks["none"].diffusion / per_frame}
    diffusion = fit.walk.diffusion / per_frame if time < _typical_span(tracks) else np.nan
    return {"persistence_time": _resolved(time, tracks), "model_diffusion": diffusion}


def _sectors(model: FittedModel) -> Values:
    tracks = model.tracks
    values: Values = {}
    for m, sector in model.sectors.items():
        if len(sector.positions) == 2:
            values[f"irreversibility_m{m}"] = _angular_momentum(sector)
        fit = model[m]
        values[f"correlation_time_m{m}"] = _resolved(1 / fit.rates[0].real, tracks)
        diffusivities = np.diag(fit.long_time_diffusivity)[len(fit.sector.positions) :]
        for variable, diffusivity in zip(fit.sector.velocities, diffusivities, strict=True):
            values[f"diffusivity_{variable.name}"] = diffusivity / tracks.units.per_frame
    return values


def _angular_momentum(sector: Sector) -> float:
    """Low's L of the steps of the sector's two shape variables, normalised. It is zero if time can be reversed."""
    series = series_of([sector])
    real = {(q.kind, *q.slots): q for q in pair_estimator(series.symbols).quantities if not q.handed}
    wanted = Estimator(series.symbols, [real[LUU, 0, 1], real[UU, 0, 0], real[UU, 1, 1]])
    momentum, first, second = (pd.Series(term).mean() for _, term in wanted.terms(series))
    return momentum / np.sqrt(first * second) if first * second > 0 else np.nan


def _resolved(time: float, tracks: Tracks) -> float:
    """A time in frames as a reported one; NaN if it is shorter than the frames or longer than the tracks can show."""
    return time * tracks.units.per_frame if within_reach(time, _typical_span(tracks)) else np.nan


def _typical_span(tracks: Tracks) -> float:
    return typical_span(tracks.spans, tracks.lengths)
