"""How often do cells touch, for how long, and how do they move while they do?"""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ... import Array, InputError, Tracks, UnsuitableData, option
from ...inference import kaplan_meier, median_life, survival_curve
from ...kinematics import Limits
from ...numerics import sum_by
from ...quality import diagnose
from ...result import Findings, per_condition
from ...structures import Structure, structure_of, structure_option
from ..followed import Followed, follow_pairing
from ..paired import PairedOptions, describe_pairs
from ..pairing import ALL, PairOptions
from .chance import SPACE, Encounters
from .releases import releases
from .tally import COUNT, DURATION, LOST, QUANTITIES, values_of
from .testing import LOST_IN_CONTACT, contact_tests

PAIRED = "Two cells that were filmed as a pair are compared with chance only at a contact distance that you give."


@dataclass(frozen=True, kw_only=True)
class ContactOptions(PairOptions):
    uses: ClassVar[tuple[str, ...]] = ("alpha", "correction", "seed")

    contact_distance: float | None = option(
        None,
        "Contact distance",
        "Between the centres of cells that touch, or to the structure's edge: in the tracks' unit, or in that of an "
        "exported column. If empty, it is taken from the cells' spacing.",
        low=0,
        high=1e12,
    )
    structure: str | None = structure_option("What the cells touch, if not each other.")
    release_distance: float | None = option(
        None,
        "Contact ends beyond",
        "Raise it if the distance flickers. If empty: 1.25 times the contact distance.",
        low=0,
        high=1e12,
        advanced=True,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.structure and self.between:
            raise InputError("Choose either Between or a Structure. To take one kind of cell at a time, use Group by.")
        if self.release_distance is not None and (
            self.contact_distance is None or self.release_distance < self.contact_distance
        ):
            raise InputError("'Contact ends beyond' needs a contact distance, and must be no less than that.")
        if self.contact_distance == 0 and not self.structure:
            raise InputError("The contact distance between the centres of cells must be above 0.")


@per_condition
def contacts(tracks: Tracks, options: ContactOptions) -> Findings:
    """Find the episodes in which a cell touches another, or a structure, and compare them with chance.

    A contact begins at or below the contact distance, ends above 1.25 times that, and bridges two missing frames.
    Between cells, a finding must differ from copies that are shifted in time and from copies that are displaced.

    Returns
    -------
    `tests` : `count` (entries that were seen), `duration` (time in contact per exit), speeds relative to each cell's
        own mean, and `share of time`, each beside `chance`. `speed` is in the tracks' units.
    `place` : between cells, the same against displaced copies alone. What only these find may come from shared places.
    `summary` : one row, with the median duration.
    `survival` : the share of contacts that last longer than `time`, by Kaplan and Meier.
    `releases` : with a fixed structure or a column, the durations if contacts ended only farther out.
    `paired` : for movies of two cells and no contact distance, the `summary` of `paired_cells`.
    `movies`, `episodes` : the quantities of each movie, and each contact.
    """
    units = tracks.units
    found, about, notes, further = (
        _with_structure(tracks, options) if options.structure else _between_cells(tracks, options)
    )
    followed, seen = found.tally.followed, found.seen
    wrong_links = diagnose(tracks).size("wrong links") if about["partner_is"] == "cells" else 0
    tests, place = contact_tests(found, wrong_links, PAIRED * ("paired" in further))
    once = found.contacts.take(seen.counts(found.contacts.first))
    new = once.take(once.entered)
    curve = survival_curve(new.frames, new.ended, followed.replication.take(seen.owner[new.first]))
    survival = pd.DataFrame({"time": np.arange(len(curve.value)) * units.per_frame, **curve.columns("share")})
    chances = {name: own.lives for name, own in found.nulls.items() if own.lives is not None}
    for column, lives in (("chance", next(iter(chances.values()), None)), ("chance_space", chances.get(SPACE))):
        known = lives is not None and np.where(lives[1, 0] > 0, kaplan_meier(lives)[0], np.nan)[: len(survival)]
        survival[column] = np.nan if known is False else known
    summary = about | {
        "contact_distance": found.tally.limits.begins,
        "release_distance": found.tally.limits.ends,
        "cells": len(np.unique(followed.cell[followed.responds])),
        "episodes": len(once.first),
        "cut": np.count_nonzero(~(once.entered & once.ended)),
        **median_life(curve).scaled(units.per_frame).columns("median_duration"),
        **followed.replication.columns,
    }
    track = followed.tracks.cell_index
    episodes = _named(followed, track[seen.own[once.first]])
    if about["partner_is"] == "cells":
        episodes["partner"] = _named(followed, track[seen.other[once.first]])["cell"]
    episodes = episodes.assign(
        frame=followed.tracks.frame[seen.own[once.first]],
        duration=once.frames * units.per_frame,
        start_seen=once.entered,
        end_seen=once.ended,
    )
    tables = {"tests": tests} | ({} if place is None else {"place": place})
    return Findings(
        tables={name: _in_units(table, tracks) for name, table in tables.items()}
        | {
            **further,
            "summary": pd.DataFrame([summary]),
            "survival": survival.assign(at_risk=curve.n),
            "movies": _movies(found, units.per_frame),
            "episodes": episodes.iloc[np.argsort(seen.own[once.first], kind="stable")].reset_index(drop=True),
        },
        units=units,
        warnings=(
            *[LOST_IN_CONTACT] * bool((tests["reason"] == LOST_IN_CONTACT).any()),
            *notes,
            *_left_out(tracks, followed, about),
            *followed.replication.warnings,
        ),
    )


Found = tuple[Encounters, dict[str, Any], tuple[str, ...], dict[str, pd.DataFrame]]


def _between_cells(tracks: Tracks, options: ContactOptions) -> Found:
    followed, pairing = follow_pairing(tracks, options)
    limits, paired = Limits.of(pairing.contact_distance, options.release_distance), {}
    if followed.in_twos and not options.contact_distance:
        with suppress(UnsuitableData):
            paired["paired"] = describe_pairs(followed, pairing, PairedOptions()).tables["summary"]
    found = Encounters.between_cells(followed, limits, None, options.seed)
    return found, _about(pairing.names, "cells", tracks.length_unit), pairing.notes, paired


def _with_structure(tracks: Tracks, options: ContactOptions) -> Found:
    structure, limit = structure_of(tracks, options.structure or ""), options.contact_distance
    whole, members = tracks.among or (tracks, np.ones(len(tracks.cells), bool))
    if limit is None:
        raise UnsuitableData(_ask_distance(structure))
    limits = Limits.of(limit, options.release_distance)
    if structure.moves:
        if not tracks.provenance.shared_clock:
            raise UnsuitableData("These files do not say in which frame each track starts. Export that too.")
        radii = {movie: getattr(structure.shape_in(movie), "radius", 0) for movie in whole.cells["movie"].unique()}
        if not (reach := limit + max(radii.values())):
            raise InputError("Give these cells a radius, or a contact distance above 0.")
        responds = members & ~structure.members
        followed = Followed.of(whole, responds if responds.any() else members, structure.members, reach)
        radius = followed.tracks.cells["movie"].map(radii).to_numpy(float)
        found = Encounters.between_cells(followed, limits, radius, options.seed)
    else:
        followed = Followed.of(whole, members, members, np.inf, structure.of_rows(whole).distance)
        found = Encounters.with_structure(followed, limits, structure, options.seed)
    partner_is = "cells" if structure.moves else "structure" if structure.has_direction else "column"
    further = {} if structure.moves else {"releases": releases(followed, limits)}
    return found, _about((ALL, structure.name), partner_is, structure.unit), (), further


def _about(names: tuple[str, ...], partner_is: str, unit: str) -> dict[str, Any]:
    return {"kind": names[0], "partner": names[1], "partner_is": partner_is, "distance_unit": unit}


def _ask_distance(structure: Structure) -> str:
    distance = structure.of_rows(structure.tracks).distance
    if np.isnan(distance).all():
        return f"{structure.name} gives no distance in these movies."
    low, middle, high = np.nanquantile(distance, [0, 0.5, 1])
    what = (
        f"how near to {structure.name} a cell is"
        if structure.has_direction
        else f"the highest {structure.name} of a cell"
    )
    return (
        f"Give the contact distance: {what} when it touches. Here distances run from "
        f"{low:.3g} to {high:.3g}{f' {structure.unit}'.rstrip()}, and half are below {middle:.3g}."
    )


def _named(followed: Followed, tracks: Array) -> pd.DataFrame:
    return followed.tracks.cells[["movie", "cell"]].iloc[tracks].reset_index(drop=True)


def _in_units(tests: pd.DataFrame, tracks: Tracks) -> pd.DataFrame:
    is_time, units = (tests["kind"] == "time").to_numpy(), tracks.units
    factor = np.where(is_time, units.per_frame, 1)
    scaled = {
        name: tests[name] * factor for name in ("estimate", "low", "high", "chance", "chance_space") if name in tests
    }
    return tests.assign(**scaled, speed=tests["speed"] / units.per_frame, unit=np.where(is_time, units.time, ""))


def _movies(found: Encounters, per_frame: float) -> pd.DataFrame:
    followed = found.tally.followed
    movie, cells = followed.per_group(followed.tracks.movie_index), followed.tracks.cells.drop_duplicates("movie")

    def values(sums: Array, shown: Any) -> Array:
        totals = sum_by(movie, sums.reshape(len(sums), -1)).reshape(-1, *sums.shape[1:])
        own = values_of(totals)
        own[:, COUNT], own[:, DURATION] = totals[:, COUNT, 0], own[:, DURATION] * per_frame
        return np.where(np.isin(np.arange(len(QUANTITIES)), shown), own, np.nan)[:, :LOST].ravel()

    chances = pd.DataFrame({name: values(own.sums.mean(axis=0), own.shows) for name, own in found.nulls.items()})
    return pd.DataFrame(
        {
            **{label: cells[label].to_numpy().repeat(LOST) for label in ("movie", "repeat")},
            "quantity": QUANTITIES[:LOST] * len(cells),
            "estimate": values(found.sums, range(LOST)),
            "chance": chances.T.bfill().iloc[0],
            "chance_space": chances.get(SPACE, np.nan),
        }
    )


def _left_out(tracks: Tracks, followed: Followed, about: dict[str, Any]) -> list[str]:
    movies = tracks.movie_index.max() + 1
    missing = movies - followed.tracks.movie_index.max() - 1
    lacking = "the cells or their partner" if about["partner_is"] == "cells" else about["partner"]
    advice = " If the files call it by several names, rename it when importing." * (about["partner_is"] == "column")
    return [f"{missing:,} of the {movies:,} movies lack {lacking}, and are left out.{advice}"] * int(missing > 0)
