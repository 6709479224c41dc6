"""The alignment verdict in words."""

import math
from typing import Any

import numpy as np
import pandas as pd
import scipy

from amoeboid.analysis.collective import CONFIRMS, FEWEST_FRAMES, FEWEST_TRACKS, FIRES, LEVEL
from amoeboid.analysis.kinematics import NEIGHBOURS
from amoeboid.views.collective.parts import Curves, Parts
from amoeboid.views.drawing import GREY, INK, Axis, Colour, Figure, Layer, Panel, Points, Rule
from amoeboid.views.words import count, listed, number, p_value

COLOURS: dict[str, Colour] = {"alignment": 1, "coordinated": 0, "no evidence": GREY, "too little data": INK}
ANSWERS = {
    "alignment": "Cells align with their nearest neighbours",
    "coordinated": "Motion is coordinated, but the cause is open: this does not show that cells interact",
    "no evidence": "There is no evidence that cells move together",
    "too little data": "There is too little data to tell whether cells move together",
}
JUMPS = "The whole field jumps between frames, most likely from a shaking stage or poor registration"
DRIFT_REMOVED = (
    "There is no evidence that neighbours follow each other. Motion of the whole field was removed in cleaning, "
    "and cannot be tested"
)
TESTS = {
    "z_local": ("Local", "Do cells turn towards their nearest neighbours?", FIRES),
    "z_place": ("Place", "More than towards cells that were there earlier?", FIRES),
    "z_strict": ("Strict", "Also with any smooth cue taken out?", FIRES),
    "z_fine": ("Fine", "Also with a finer cue taken out?", CONFIRMS),
    "z_without_nearest": ("Without nearest", "Also if the nearest cell is a double?", CONFIRMS),
    "z_delayed": ("Delayed", "Is the response delayed by a frame, not at once?", FIRES),
}
CAUSES = {
    "jumps": "the whole field jumping between frames, as with a shaking stage or poor registration",
    "changing cue": "a cue, flow or stage drift that changes slowly, or alignment over long distances",
    "fixed pattern": "a pattern fixed in place, such as channels, walls or a steady local cue",
    "local cue": "a local cue or flow that changes with time, or fast coupling over many cells",
    "double tracking": "cells that were tracked twice",
    "undecided": "weak or wide alignment, or a smooth local cue; more data could tell them apart",
}
# Two tests, each at `LEVEL`, can call independent cells coordinated.
CHANCE = 2 * LEVEL
LARGE_SHARED_MOTION = 0.05


def headline(verdicts: pd.DataFrame, parts: Parts) -> str:
    """Without the final stop. With several movies or zones, it claims only what their number cannot explain."""
    answers = verdicts["verdict"].to_numpy()
    tested = int((answers != "too little data").sum())
    jumping = int((verdicts["cause"] == "jumps").sum())
    if len(answers) == jumping == 1:
        return f"{JUMPS}: this does not show that cells interact"
    if tested and tested == ((answers == "no evidence") & verdicts["p_shared"].isna()).sum():
        return DRIFT_REMOVED
    if len(answers) == 1 or not tested:
        return ANSWERS[answers[0]]
    aligned, moving = int((answers == "alignment").sum()), int(np.isin(answers, ["alignment", "coordinated"]).sum())
    total = f"of {count(tested, parts.noun)}{' tested' * (tested < len(answers))}"
    if aligned and (verdicts["significant"].any() or _beyond_chance(aligned, tested, LEVEL)):
        return f"{ANSWERS['alignment']} in {aligned} {total}"
    clearest = verdicts["p_together"].min() * tested <= LEVEL
    if moving and (clearest or moving == tested or _beyond_chance(moving, tested, CHANCE)):
        cause = f", in {jumping} most likely by a shaking stage or poor registration" * bool(jumping)
        return f"Motion is coordinated in {moving} {total}{cause}, but this does not show that cells interact"
    if moving:
        return f"There is no clear evidence that cells move together: {moving} {total} passed a test, as chance allows"
    return f"{ANSWERS['no evidence']}, in any {total}"


def details(verdicts: pd.DataFrame, parts: Parts) -> list[str]:
    if len(verdicts) == 1:
        return _evidence(verdicts.iloc[0], "zone" if parts.zoned else "field")
    answers = verdicts["verdict"].tolist()
    sentences = [f"Verdicts of {count(len(answers), parts.noun)}, each tested by itself: {_tally(answers)}."]
    if "alignment" in answers:
        held = int(verdicts["significant"].sum())
        sentences[0] += f" After correcting for their number, alignment holds in {held}."
    if causes := [cause for cause in verdicts["cause"].tolist() if cause]:
        cause = max(CAUSES, key=causes.count)
        sentences.append(f"Where it is coordinated, the likeliest cause in {causes.count(cause)} is {CAUSES[cause]}.")
    if skipped := int((verdicts["z_local"].isna() & (verdicts["verdict"] != "too little data")).sum()):
        sentences.append(f"Neighbours could not be tested in {skipped}: that needs {NEIGHBOURS + 1} cells in a frame.")
    return sentences


def in_windows(windows: pd.DataFrame) -> str:
    tally = _tally(windows["verdict"].tolist())
    return f"Verdicts of {count(len(windows), 'time window')}, not corrected for their number: {tally}."


def overview(verdicts: pd.DataFrame, curves: Curves, parts: Parts) -> Figure:
    """A point per row of `verdicts`, in the colour of its verdict."""
    (x, axis), labels, answers = parts.places(verdicts), np.array(parts.labels(verdicts)), verdicts["verdict"]
    panels = []
    for title, (values, level) in curves.items():
        layers: list[Layer] = [Rule(y=level, colour=GREY)]
        for answer, colour in reversed(COLOURS.items()):
            if (own := (answers == answer).to_numpy()).any():
                y, hover = np.asarray(values)[own], labels[own].tolist()
                layers.append(Points(x=x[own], y=y, colour=colour, name=answer, size=8, labels=hover))
        panels.append(Panel(layers=layers, x=axis, y=Axis(title)))
    return Figure(panels, columns=2)


def _tally(answers: list[str]) -> str:
    return ", ".join(f"{answer} in {answers.count(answer):,}" for answer in ANSWERS if answer in answers)


def _beyond_chance(found: int, tested: int, rate: float) -> bool:
    return bool(scipy.special.bdtrc(found - 1, tested, rate) <= LEVEL)


def _evidence(row: Any, area: str) -> list[str]:
    size = f"{count(row['tracks'], 'track')} over {count(row['frames'], 'frame')}"
    if row["verdict"] == "too little data":
        return [f"A verdict needs {FEWEST_TRACKS} moving cells and {FEWEST_FRAMES} shared frames; here are {size}."]
    if row["z_local"] > FIRES:
        fired = (
            f"Cells turn towards where their 6 nearest neighbours were heading: they adopt about "
            f"{number(100 * row['following'], 2)}% of that heading (z = {number(row['z_local'])}, {size})."
        )
        if row["verdict"] == "alignment":
            return [fired, "No smooth cue, pattern fixed in place, position noise or double tracking explains it."]
        failed = listed([name for column, (name, _, level) in TESTS.items() if not row[column] > level])
        return [fired, f"But these controls are not passed: {failed}. The likeliest cause is {CAUSES[row['cause']]}."]
    near = f"Neighbours do not follow each other more than other cells do (z = {number(row['z_local'], 2)})."
    if math.isnan(row["z_local"]):
        near = f"Neighbours could not be tested: that needs {NEIGHBOURS + 1} moving cells in a frame."
    if math.isnan(row["p_shared"]):
        return [near, "To test whether the whole field moves together, set Remove drift to no."]
    shared = f"({p_value(row['p_shared'])}, {size})"
    if row["verdict"] == "no evidence":
        unseen = f"No shared change of direction shows at the {LEVEL:.0%} level {shared}. {near}"
        return [unseen, "This does not prove cells independent."]
    cause = f"The likeliest cause is {CAUSES[row['cause']]}."
    if row["shared_size"] > LARGE_SHARED_MOTION:
        cause += " The effect is large, and adds to every speed: check the movie for stage motion."
    effect = f"The mean cosine between two cells exceeds that of a steady drift by {number(row['shared_size'], 2)}."
    return [f"Cells across the {area} tend to change direction together {shared}. {effect}", near, cause]
