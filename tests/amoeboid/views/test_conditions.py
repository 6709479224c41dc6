"""How the pages of several conditions become one."""

from dataclasses import replace

import numpy as np
import pytest

import amoeboid
from amoeboid.analysis.errors import InputError
from amoeboid.analysis.groups import Cut, preview_cut
from amoeboid.analysis.simulate import flawed
from amoeboid.html_report import Chapter, report_html
from amoeboid.views.drawing import INK, Axis, Band, Bars, Figure, Heatmap, Line, Panel, Points, Rule
from amoeboid.views.drawing.combined import overlaid, side_by_side
from amoeboid.views.drawing.printed import figure_bytes
from amoeboid.views.drawing.screen import plotly_figure
from amoeboid.views.drawing.theme import PALETTE
from amoeboid.views.groups import present_cut
from calibration.experiments import drug

COLOURS = {"slow": 0, "fast": 1}


def beside(panel_of):
    return side_by_side({"slow": Figure([panel_of(1)]), "fast": Figure([panel_of(6)])}, COLOURS)


@pytest.mark.parametrize(
    "panel_of",
    [
        lambda size: Panel(layers=[Points(x=[0, size], y=[1, 2], y_interval=([0, 0], [2, 2 * size]))]),
        lambda size: Panel(layers=[Band(x=[0, size], low=[1, 1], high=[2, 2 * size])], y=Axis(log=True)),
        lambda size: Panel(layers=[Bars(x=[0, size], y=[1, 2 * size])], x=Axis(limits=(0, size))),
    ],
)
def test_panels_side_by_side_share_ranges_that_hold_everything(panel_of):
    slow, fast = beside(panel_of).panels
    assert (slow.x.span, slow.y.span) == (fast.x.span, fast.y.span)
    assert 6 <= slow.x.span[1] < 7 and 12 <= slow.y.span[1] < 14


def test_roses_colour_scales_and_distant_fields_share_their_scales():
    roses = beside(lambda size: Panel(layers=[Bars(x=[0, 90], y=[1, size], width=90)], polar=True))
    layout = plotly_figure(roses)["layout"]
    assert layout["polar"]["radialaxis"]["range"] == layout["polar2"]["radialaxis"]["range"] == [0, 6.3]
    assert figure_bytes(roses, "svg")
    maps = beside(lambda size: Panel(layers=[Heatmap(x=[0, 1], y=[0, 1], values=size * np.eye(2))]))
    assert [panel.layers[0].span for panel in maps.panels] == [(0, 6), (0, 6)]
    fields = beside(lambda size: Panel(layers=[Line(x=[100 * size, 101 * size], y=[0, 1])], equal_aspect=True))
    assert np.allclose([panel.x.span for panel in fields.panels], [(97.2, 103.8), (599.7, 606.3)])


def test_a_legend_has_an_entry_per_condition_and_per_kind_of_mark():
    xy = {"x": [0, 1], "y": [0, 1]}
    layers = [Line(**xy, name="x"), Line(**xy, name="y", colour=1), Line(**xy, name="Model", colour=INK)]
    figure = overlaid(dict.fromkeys(COLOURS, Figure([Panel(layers=layers)])), COLOURS)
    keys = [trace for trace in plotly_figure(figure)["data"] if trace["showlegend"]]
    assert [key["name"] for key in keys] == ["slow", "fast", "x", "y", "Model"]
    assert len({key["line"]["dash"] for key in keys[2:]}) == 3
    printed = figure_bytes(figure, "svg")
    assert (printed.count(b">slow<"), printed.count(b">Model<")) == (1, 1)


def test_long_names_are_broken_into_lines_that_lose_no_letter_and_get_their_room():
    name = "B_cells_Arp2-3_knock-down_siRNA_pool_2 − Neutrophils + CK-666 100 µM, 30 min pre-incubation"
    panel = Panel(layers=[], title=name, x=Axis(ticks=[name] * 3), y=Axis(ticks=[name] * 20))
    layout = plotly_figure(Figure([panel]))["layout"]
    for axis, most in (("xaxis", 16), ("yaxis", 44)):
        lines = layout[axis]["ticktext"][0].split("<br>")
        assert max(map(len, lines)) <= most and "".join(lines).replace(" ", "") == name.replace(" ", "")
    assert layout["height"] > 20 * len(lines) * 14 and 220 < layout["margin"]["l"] < 300


def test_a_rule_of_one_condition_takes_its_colour_and_a_shared_one_does_not():
    figures = {
        name: Figure([Panel(layers=[Rule(x=at + 1, colour=INK), Rule(y=0, colour=INK)])])
        for name, at in COLOURS.items()
    }
    assert [rule.colour for rule in overlaid(figures, COLOURS).layers] == [0, INK, 1, INK]


def test_no_colour_of_a_condition_marks_anything_else():
    marks = [Points(x=[0], y=[0], name="Significant", colour=1), Points(x=[1], y=[1], name="Not significant")]
    colours = {trace["marker"]["color"] for trace in plotly_figure(beside(lambda _: Panel(layers=marks)))["data"]}
    assert len(colours) == 2 and not colours & set(PALETTE)


def test_many_conditions_share_a_table_and_only_those_picked_are_drawn():
    tracks, names = amoeboid.simulate("persistent", cells=30, frames=10), [f"drug {n}, 1 µM" for n in range(1, 11)]
    result = amoeboid.run("motion", replace(tracks, cells=tracks.cells.assign(condition=names * 3)))

    def page(*numbers):
        return replace(result, options=replace(result.options, drawn_conditions=numbers)).page

    def drawn(page):
        speed = next(section for section in page.sections if section.key == "speed")
        assert set(speed.table["Condition"]) == set(names)
        return list({layer.condition: 0 for layer in speed.figure.panels[0].layers if layer.condition})

    table = page().sections[0].table
    assert table["Condition"].tolist() == names
    assert np.allclose(table["Speed (µm/min)"], 60 * result.tables["speed"]["speed"])
    assert (drawn(page()), drawn(page(10, 7))) == (names[:3], [names[9], names[6]])
    report = report_html("", [Chapter("Motion", "", page(10))])
    assert all(headline in report for headline in table["Answer"])
    with pytest.raises(InputError, match="At most 8"):
        page(*range(1, 10))


def test_quality_draws_every_condition_above_its_table():
    def dish(shake):
        return lambda rng, factor: flawed.shaken(flawed.walkers(rng, 40, 30), 0, shake)

    page = amoeboid.run("quality", flawed.experiment(0, {"sound": dish(0.0), "shaken": dish(3.0)}, 1)).page
    assert (
        [own.key for own in page.sections if own.figure]
        == [own.key for own in page.sections[:2]]
        == ["sound", "shaking"]
    )


def test_a_group_has_the_colour_that_it_had_when_it_was_made():
    tracks, cut = amoeboid.simulate("persistent", cells=12, frames=12), {"measure": "speed", "cut_at": "percentiles"}
    made = present_cut(preview_cut(tracks, Cut.of(cut | {"thresholds": 50})), {})
    (figure,) = (section.figure for section in made.sections if section.key == "tracks")
    grouped = amoeboid.Project(imported=tracks).grouped("pace", **cut, thresholds=50)
    answers = amoeboid.run("motion", grouped, group_by="pace").page.answers
    assert {own.condition: own.colour for own in answers} == {own.name: own.colour for own in figure.layers}


def test_a_superplot_shows_an_interval_whole_or_says_that_it_goes_on():
    cut = 0
    for seed in range(3):
        result = amoeboid.run("compare", drug(seed, 8, {"speed": 2}, repeats=2, frames=12), measures="speed")
        row, (panel,) = (
            result.tables["comparison"].iloc[0],
            next(own.figure.panels for own in result.page.sections if own.key == "superplots"),
        )
        named = {layer.name: layer for layer in panel.layers}
        drawn = np.asarray(named["95% interval of the change"].y)[:2]
        whole = np.isclose(drawn, 60 * (row["mean_first"] + row[["low", "high"]].to_numpy(float)))
        assert panel.y.span is None and list(~whole) == ["It reaches lower" in named, "It reaches higher" in named]
        cut += not whole.all()
    assert cut
