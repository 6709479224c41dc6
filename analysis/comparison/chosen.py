"""The measures that a comparison tests, ours and the user's own alike, and the cells that it keeps."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from .. import Array, InputError, Tracks, UnsuitableData
from ..kinematics import CONTACTS, FAST_STATE, Outcome, outcome, speed_factor
from ..motility import MEASURES, MODEL_MEASURES
from ..parts import MOTION, PACE, Row, aspects_of, defining_measures, is_circular
from .model_measures import FIELD
from .options import CompareOptions

IN_PLANE = ("displacement", "straightness", "turning_angle", "direction_autocorrelation", "msd_exponent")
GROUP_SHARE = "group = "
_TABLE_COLUMNS = ("replicate", "tracks", "steps", "tested", "group", "series", "level", "step", "source")


class Compared(NamedTuple):
    """A measure.

    Attributes
    ----------
    like : that of `MEASURES` which flaws of the recording move in the same way; empty if positions play no part.
    remade : the `outcome` that stands for it in tracks that were given more noise, if one does.
    of_tracks : whether it exists for whole tracks only, which then count alike.
    of_length : whether it depends on how long a track is.
    circular : whether the cells were chosen by it, so that it is described and not tested.
    """

    name: str
    words: str
    unit: str = ""
    has_percent: bool = False
    like: str = ""
    remade: str = ""
    is_share: bool = False
    of_tracks: bool = False
    of_length: bool = False
    circular: bool = False

    @property
    def is_outcome(self) -> bool:
        return self.name not in MEASURES


def chosen_measures(tracks: Tracks, options: CompareOptions) -> list[Compared]:
    """Those asked for, in the chosen sectors. Removing the drift leaves no field to compare."""
    asked = options.named or [name for name in MEASURES if options.models or name not in MODEL_MEASURES]
    if options.count_contacts and not options.share_of:
        raise InputError("To count contacts, choose a distance under 'Share of time with', and give its limit.")
    asked = [*asked, *[f"{CONTACTS}({options.share_of} {options.limit})"] * options.count_contacts]
    ours, chosen = {name.lower(): name for name in MEASURES}, {}
    for name in asked:
        name = name if name in tracks.columns else ours.get(name.lower(), name)
        if name in _TABLE_COLUMNS:
            raise InputError(f"Compare's tables have a column {name} of their own. Rename yours when importing.")
        if name not in MEASURES:
            own = of_outcome(outcome(tracks, name))
            chosen[own.name] = own
        elif MEASURES[name].sector in (None, *options.sectors) and not (
            tracks.provenance.drift_removed and name in FIELD
        ):
            measure, plane = MEASURES[name], " in xy" * (tracks.dimensions == 3 and name in IN_PLANE)
            chosen[name] = Compared(
                name,
                (measure.compared_as or measure.words) + plane,
                measure.unit_in(tracks.units),
                measure.has_percent,
                name,
            )
    choosing = aspects_of(tracks, [options.only]) if options.only else set()
    return [own._replace(circular=bool(choosing & aspects_of(tracks, [own.name]))) for own in chosen.values()]


def guarded(measures: list[Compared], tracks: Tracks, grouping: str | None, between: bool = False) -> list[Compared]:
    """With those marked that defined the groups, for a comparison within one group or `between` them."""
    return [
        own._replace(circular=True) if grouping and is_circular(tracks, grouping, own.name, between) else own
        for own in measures
    ]


def share_measures(tracks: Tracks, grouping: str, groups: list[str]) -> list[Compared]:
    """The share of each group, for tracks whose column `group` holds them. Of two, one says it all."""
    aspects, measures = aspects_of(tracks, defining_measures(tracks, grouping)), []
    for group in groups[len(groups) == 2 :]:
        measures.append(
            Compared(
                name=GROUP_SHARE + group,
                words=f"share of cells in “{group}”",
                like="arrest_coefficient" if aspects & set(MOTION) else "",
                remade=_by_speed(tracks, (tracks.cells["group"] == group).to_numpy()) if aspects == {PACE} else "",
                is_share=True,
                of_tracks=True,
                of_length=bool(aspects - set(tracks.cells)),
            )
        )
    return measures


def _by_speed(tracks: Tracks, members: Array) -> str:
    """The threshold that picks as many of the slowest cells, or of the fastest."""
    speed = pd.Series(outcome(tracks, "speed").per_track * speed_factor(tracks.units))
    fast = speed[members].mean() > speed.mean()
    return f"mean(speed) {'>' if fast else '<='} {speed.quantile(1 - members.mean() if fast else members.mean()):.6g}"


def _by_steps(found: Outcome) -> str:
    """States are not fitted again with more noise. The threshold that picks as many fast steps stands for them."""
    tracks = found.tracks
    speed = pd.Series(outcome(tracks, "speed").per_frame * speed_factor(tracks.units))
    limit = speed.quantile(1 - np.nanmean(tracks.columns[FAST_STATE]))
    return "" if found.recipe.stages else f"speed > {limit:.6g}"


def of_outcome(found: Outcome) -> Compared:
    recipe, like = found.recipe, ""
    if found.of_motion and recipe.source != "duration":
        like = "speed" if recipe.source == "path_length" else "fmi_along" if found.is_approach else recipe.source
        like = "arrest_coefficient" if like == FAST_STATE or (like.startswith("speed") and recipe.stages) else like
    # A short track's mean is noisier, and so more often beyond a threshold.
    cuts_tracks = found.is_yes_or_no and not found.of_frames and recipe.source not in found.tracks.cells
    return Compared(
        name=recipe.name,
        words=found.mean_words,
        unit=found.unit,
        has_percent=not found.is_share and not np.any(found.values < 0),
        like=like,
        remade=_by_steps(found) if recipe.source == FAST_STATE else recipe.name * bool(like and not found.is_approach),
        is_share=found.is_share,
        of_tracks=not found.of_frames,
        of_length=(found.of_length or cuts_tracks) and recipe.source != "duration",
    )


def selected(tracks: Tracks, only: str | None) -> Tracks:
    """The frames, or the whole tracks, that meet a threshold."""
    if not only:
        return tracks
    found = outcome(tracks, only)
    if not found.is_yes_or_no:
        raise InputError(f"'Only where' needs a threshold, such as {only} > 2.")
    if not (kept := found.per_frame == 1).any():
        raise UnsuitableData(f"No cell has {found.words}.")
    return tracks.take_rows(kept)


def described(measure: Compared) -> Row:
    """The columns by which a view words and scales a measure."""
    kind, of_motion = "share" if measure.is_share else "difference", bool(measure.like) or measure.name == "duration"
    return {"words": measure.words, "measure_unit": measure.unit, "kind": kind, "of_motion": of_motion}
