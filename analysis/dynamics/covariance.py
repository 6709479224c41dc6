"""Auto- and cross-covariance functions of each sector, with the fitted model's beside them (Low, Figs. 1 to 3)."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from .. import Array, FitError, UnsuitableData, option, report_progress, stage
from ..inference import Replication, RunningAverage
from ..kinematics import Sector, axis_warnings
from ..models import FittedModel, ModelOptions, SectorModel, about_own_means, per_model, variable_covariance
from ..numerics import LaggedSums, about_cell_means, group_means, lagged_products, longest_lag, well_sampled
from ..quality import diagnose, repaired
from ..result import Findings


@dataclass(frozen=True, kw_only=True)
class CovarianceOptions(ModelOptions):
    max_lag: int = option(50, "Longest lag", "Longest lag, in frames.", low=1, high=2000)
    fit_model: bool = option(True, "Fitted model", "Fit the Langevin model and draw it on top.", advanced=True)


@per_model
def covariance(model: FittedModel, options: CovarianceOptions) -> Findings:
    """How long each variable is remembered, and which follows which: ⟨first(t + lag) second(t)*⟩.

    Returns
    -------
    Result
        ``covariance``: the columns of `covariance_functions` for every sector, and `model`, what the fitted
        Langevin model expects of `real`; it is empty where the data reject that model.
    """
    recording, model = diagnose(model.tracks), model.refit(repaired(model.tracks))
    tracks, replication = model.tracks, recording.replication_of(model.tracks)
    if not tracks.has_step.any():
        raise UnsuitableData("Covariance functions need tracks with points in consecutive frames, and there are none.")
    sectors = model.sectors
    warnings, tables = [*axis_warnings(sectors), *replication.warnings], []
    lags = np.arange(longest_lag(tracks.frame, tracks.starts, options.max_lag) + 1)
    for number, (m, sector) in enumerate(sectors.items()):
        with stage(number / len(sectors), (number + 1) / len(sectors)):
            report_progress(0, f"Covariance functions of sector {m}")
            table = covariance_functions(sector, options.max_lag, replication)
            names = pd.Index([variable.name for variable in sector.variables])
            curves = np.full((len(lags), len(names), len(names)), np.nan)
            if options.fit_model:
                try:
                    fitted, expected = _expected_by_model(model[m], lags)
                    curves[np.ix_(lags, names.get_indexer(fitted), names.get_indexer(fitted))] = expected
                except (FitError, UnsuitableData) as error:
                    warnings.append(f"No model is drawn for sector {m}. {error}")
        first, second = names.get_indexer(table["first"]), names.get_indexer(table["second"])
        tables.append(table.assign(model=curves[table["lag"], first, second]))
    variables = [
        (m, variable.name, variable.words, variable in sector.velocities, sector.is_complex)
        for m, sector in sectors.items()
        for variable in sector.variables
    ]
    return Findings(
        tables={"covariance": pd.concat(tables, ignore_index=True).assign(**replication.columns)},
        drawings={"variables": pd.DataFrame(variables, columns=["m", "name", "words", "is_velocity", "is_complex"])},
        units=tracks.units,
        warnings=tuple(warnings),
    )


def covariance_functions(sector: Sector, max_lag: int = 50, replication: Replication | None = None) -> pd.DataFrame:
    """⟨first(t + lag) second(t)*⟩ for every ordered pair of a sector's variables, from lag 0. No model is fitted.

    Each cell gives the mean over the pairs of frames that it has, and cells are weighted by their frames.
    Variables of m = 0 are taken about each cell's own mean, the velocity of tracks alone about its movie's mean,
    and all others about zero. Velocities are per frame, and belong to the frame at which their step starts.

    Columns are `m`, `first`, `second`, `lag` (frames), `time`, `real` with its 95% interval in `low`
    and `high`, `imag` with `imag_low` and `imag_high`, and `cells`. Lags that few cells reach are left out.
    """
    tracks, names = sector.tracks, np.array([variable.name for variable in sector.variables])
    max_lag = longest_lag(tracks.frame, tracks.starts, max_lag)
    real, imag = (RunningAverage((max_lag + 1, len(names), len(names)), replication) for _ in range(2))
    lengths = tracks.lengths
    for batch in _products(sector, max_lag):
        means, weights = batch.means, lengths[batch.cells]
        real.add(means.real, weights, batch.cells)
        if sector.is_complex:
            imag.add(means.imag, weights, batch.cells)
    re = real.average
    columns = {"real": re.value, "low": re.low, "high": re.high}
    im = imag.average.interval if sector.is_complex else np.zeros((3, *re.value.shape))
    columns |= dict(zip(("imag", "imag_low", "imag_high"), im, strict=True), cells=re.n)
    first, second, lag = np.nonzero(well_sampled(re.n).transpose(1, 2, 0))
    keys = {"m": sector.m, "first": names[first], "second": names[second], "lag": lag}
    values = {name: column[lag, first, second] for name, column in columns.items()}
    return pd.DataFrame({**keys, "time": lag * tracks.units.per_frame, **values})


def _products(sector: Sector, max_lag: int) -> Iterator[LaggedSums]:
    tracks = sector.tracks
    if sector.is_lab_velocity:
        # A short track's own mean would take its persistence with it.
        drift = group_means(sector.w, tracks.starts, tracks.movie_index)
        return lagged_products(sector.w, tracks.frame, tracks.starts, max_lag, about=drift)
    values = np.hstack([sector.x, sector.w])
    deviations = about_cell_means(values, tracks.starts) if sector.m == 0 else values
    return lagged_products(deviations, tracks.frame, tracks.starts, max_lag)


def _expected_by_model(fit: SectorModel, lags: Array) -> tuple[list[str], Array]:
    """The names of the fitted variables, and their (lags, first, second) covariances as they would be measured."""
    if fit.objection:
        raise UnsuitableData(fit.objection)
    names, function = [variable.name for variable in fit.sector.variables], partial(variable_covariance, fit)
    own_means = fit.sector.m == 0 and not fit.sector.is_lab_velocity
    return names, about_own_means(function, lags, fit.sector.tracks) if own_means else function(lags)
