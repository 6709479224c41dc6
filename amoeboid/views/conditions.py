"""One page from a result with any number of conditions. Views draw one condition; this combines them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from amoeboid.analysis.result import Result, stack_conditions
from amoeboid.views.drawing import Figure, Layer, Line, Panel, Rule
from amoeboid.views.page import Analysis, Page, Section


@dataclass(frozen=True)
class Answer:
    condition: str  # empty when there is only one
    colour: int
    headline: str
    details: tuple[str, ...]
    warnings: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Presentation:
    answers: tuple[Answer, ...]
    sections: tuple[Section, ...]
    idle_options: tuple[str, ...] = ()

    def as_text(self) -> str:
        """The answers, for a terminal."""
        lines = []
        for answer in self.answers:
            lines.append(f"{answer.condition}: {answer.headline}" if answer.condition else answer.headline)
            lines += [f"  {line}" for line in (*answer.details, *(f"Note: {note}" for note in answer.warnings))]
        return "\n".join(lines)


def present(analysis: Analysis, result: Result) -> Presentation:
    pages = {
        condition: Page(headline=findings.refusal) if findings.refusal else analysis.present(findings, result.options)
        for condition, findings in result.by_condition.items()
    }
    return combine_pages(result, pages)


def combine_pages(result: Result, pages: Mapping[str, Page]) -> Presentation:
    colours = {condition: number for number, condition in enumerate(pages)}
    answers = tuple(
        Answer(name, colours[name], page.headline, tuple(page.details), tuple(result.by_condition[name].warnings))
        for name, page in pages.items()
    )
    if list(pages) == [""]:
        return Presentation(answers, tuple(pages[""].sections), result.idle_options)
    by_key: dict[str, dict[str, Section]] = {}
    for condition, page in pages.items():
        for section in page.sections:
            by_key.setdefault(section.key, {})[condition] = section
    # Frames of one condition and seconds of another cannot share an axis.
    same_units = len({findings.units.time for findings in result.by_condition.values() if not findings.refusal}) == 1
    combined = tuple(_combine(sections, colours, same_units) for sections in by_key.values())
    return Presentation(answers, combined, result.idle_options)


def _combine(sections: Mapping[str, Section], colours: Mapping[str, int], same_units: bool) -> Section:
    first = next(iter(sections.values()))
    tables = {condition: section.table for condition, section in sections.items() if section.table is not None}
    figures = {condition: section.figure for condition, section in sections.items() if section.figure is not None}
    captions = {condition: section.caption for condition, section in sections.items()}
    figure = None
    if figures:
        overlay = same_units and next(iter(figures.values())).conditions == "overlay"
        figure = _overlaid(figures, colours) if overlay else _side_by_side(figures, colours)
    table = stack_conditions(tables).rename(columns={"condition": "Condition"}) if tables else None
    return replace(first, caption=_joint_caption(captions), figure=figure, table=table)


def _joint_caption(captions: Mapping[str, str]) -> str:
    """The sentences that all conditions share, then each one's own."""
    sentences = {name: [s.rstrip(".") for s in caption.split(". ") if s] for name, caption in captions.items()}
    common = [s for s in next(iter(sentences.values())) if all(s in own for own in sentences.values())]
    particular = [f"{name}: {s}" for name, own in sentences.items() for s in own if s not in common]
    return " ".join(f"{sentence}." for sentence in (*common, *particular))


def _overlaid(figures: Mapping[str, Figure], colours: Mapping[str, int]) -> Figure:
    panels: dict[tuple[object, ...], Panel] = {}
    for condition, figure in figures.items():
        for number, panel in enumerate(figure.panels):
            key = (
                panel.title or number,
                panel.x.title,
                panel.y.title,
                *(tuple(a.ticks or ()) for a in (panel.x, panel.y)),
            )
            layers = [_in_colour(layer, condition, colours[condition]) for layer in panel.layers]
            if key in panels:
                # One condition's limits would cut off another's curve.
                held = panels[key]
                x, y = (a if a == b else replace(a, limits=None) for a, b in ((held.x, panel.x), (held.y, panel.y)))
                panels[key] = replace(held, x=x, y=y, layers=[*held.layers, *layers])
            else:
                panels[key] = replace(panel, layers=layers)
    return replace(next(iter(figures.values())), panels=list(panels.values()))


def _in_colour(layer: Layer, condition: str, colour: int) -> Layer:
    if isinstance(layer, Rule):
        return layer
    if isinstance(layer, Line) and isinstance(layer.colour, str):
        layer = replace(layer, dashed=True)  # a model's line, no longer told from the data by its colour
    name = f"{condition}: {layer.name}" if layer.name else condition
    return replace(layer, colour=colour, name=name)


def _side_by_side(figures: Mapping[str, Figure], colours: Mapping[str, int]) -> Figure:
    first = next(iter(figures.values()))
    panels = [
        replace(
            panel,
            title=f"{condition}: {panel.title}" if panel.title else condition,
            layers=_recoloured(panel, colours[condition]),
        )
        for condition, figure in figures.items()
        for panel in figure.panels
    ]
    lone = len(first.panels) == 1 and first.panels[0].y.ticks is None
    return replace(first, panels=panels, columns=2 if lone else min(first.columns, max(1, len(first.panels))))


def _recoloured(panel: Panel, colour: int) -> list[Layer]:
    """A panel in the first palette colour alone takes its condition's; where colours tell layers apart, they stay."""
    coloured = [layer for layer in panel.layers if isinstance(layer.colour, int)]
    if any(layer.colour != 0 or layer.name for layer in coloured):
        return list(panel.layers)
    return [replace(layer, colour=colour) if layer in coloured else layer for layer in panel.layers]
