"""The analyses behind the reproduction: the ordinary ones, with the published half-step frame."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from amoeboid.analysis import MICROMETRE, Tracks, UnsuitableData
from amoeboid.api import Run, run
from amoeboid.reproduction.items import Item
from amoeboid.views.page import Page, Section

LENGTHS = [68, 94, 116, 190, 216, 216, 216, 216, 216, 216]
SETTINGS: dict[str, dict[str, Any]] = {
    "langevin": {"single_cells": 0},
    "variability": {"simulations": 10_000},  # so that their noise hardly shows in two printed digits
}


class Runs(dict[str, Run]):
    """Each analysis by name, computed when it is first asked for."""

    def __init__(self, tracks: Tracks) -> None:
        if tracks.level != "shape" or tracks.dimensions != 3 or "area" not in tracks.columns:
            raise UnsuitableData(
                "The reproduction needs the paper's T-cell table, with uropod, area and shape columns."
            )
        if sorted(tracks.lengths) != LENGTHS:
            raise UnsuitableData(
                f"These are not the paper's cells, which are ten with {sum(LENGTHS):,} frames in all, "
                f"{LENGTHS[0]} to {LENGTHS[-1]} each. For other data, use `amoeboid report`."
            )
        self.tracks = replace(tracks, length_unit=MICROMETRE)  # the paper's

    def __missing__(self, name: str) -> Run:
        self[name] = run(name, self.tracks, half_step="published", pool_conditions=True, **SETTINGS.get(name, {}))
        return self[name]

    def page(self, name: str, **instant: Any) -> Page:
        judged = self[name].judged(replace(self[name].options, **instant))
        return self[name].analysis.present(judged.by_condition[""], judged.options)

    def sections(self, name: str, *keys: str) -> list[Section]:
        by_key = {section.key: section for section in self[name].page.sections}
        return [replace(by_key[key], folded=False) for key in keys]


def redrawn(name: str, subject: str, page: Page | None, sections: Sequence[Section], why: str) -> Item:
    findings = [page.headline if page else "The paper prints no numbers to compare with."]
    return Item(name=name, subject=subject, verdict="redrawn", findings=findings, why=why, sections=sections)
