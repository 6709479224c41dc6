"""The flaws of a recording in plain words."""

import numpy as np

from ..data import Tracks
from .diagnosis import Diagnosis, Flaw, diagnose

_PHRASES: dict[Flaw, str] = {
    "shaking": "the stage shakes ({size:.0%} of the steps' variance)",
    "sway": "a stage, a changing cue or a flock sways the whole field ({size:.0%} of the squared steps)",
    "rounding": "positions are rounded to a grid",
    "smoothing": "tracks were smoothed over about {frames:.0f} frames",
    "filled gaps": "{size:.1%} of the points were filled in, by straight lines, copies or zeros",
    "stray points": "{size:.1%} of the points lie far off their tracks",
    "wrong links": "{size:.0%} of the links or more seem to join different cells, or to cross a break in the movie",
    "broken tracks": "{size:.0%} of the tracks continue another one",
    "lost steps": "the longest steps were not linked ({size:.0%} of the squared steps)",
    "double tracking": "{size:.0%} of the points repeat a cell that is tracked twice, or stuck to another",
    "border": "{size:.0%} of the tracks are cut off by the border",
    "fewer dimensions": "cells move in fewer dimensions than the file has",
    "noise": "noise makes up {size:.0%} of the steps' variance",
}


def phrase(diagnosis: Diagnosis, flaw: Flaw) -> str:
    """Of a flaw that was found: what it is, its median size in the movies that have it, and which those are."""
    found, size, _ = diagnosis.evidence[flaw]
    typical = np.nanmedian(size[found])
    words = _PHRASES[flaw].format(size=typical, frames=typical + 1)
    if found.all():
        return words
    movies = diagnosis.tracks.cells.drop_duplicates("movie")
    if found.sum() == 1:
        return f"{words} in movie {movies['movie'][found].item()}"
    conditions = movies["condition"][found].unique()
    where = f", all of {conditions[0]}" if len(conditions) == 1 and movies["condition"].nunique() > 1 else ""
    return f"{words} in {found.sum():,} of {len(found):,} movies{where}"


def flaw_notes(tracks: Tracks) -> tuple[str, ...]:
    """The one sentence that every result of these tracks carries; none if no flaw is found."""
    diagnosis = diagnose(tracks)
    phrases = "; ".join(phrase(diagnosis, flaw) for flaw in diagnosis.flaws)
    return (f"In this recording, {phrases}. The Quality page says what that touches.",) if phrases else ()
