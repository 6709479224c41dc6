"""How cells are spaced: the pair correlation."""

from amoeboid.analysis.result import Findings
from amoeboid.analysis.surroundings import ALL, SpacingOptions
from amoeboid.views.drawing import INK, Axis, Band, Figure, Line, Panel, Rule
from amoeboid.views.headed import Headings, headed, with_interval
from amoeboid.views.page import Page, Section
from amoeboid.views.words import Scale, interval, number, over

RATIO = "Neighbours, over random"
SHIFTED = {"g_shifted": "Shifted in time"}


def present(findings: Findings, options: SpacingOptions) -> Page:
    tables, length = findings.tables, Scale(findings.units.length)
    about, curve = tables["summary"].to_dict("records")[0], tables["correlation"]
    cell = "a cell" if about["kind"] == ALL else f"a cell of kind {about['kind']}"
    neighbours = "neighbours" if about["partner"] == ALL else f"neighbours of kind {about['partner']}"
    near, x = length.value(about["distance"]), curve["distance"]
    layers = [
        Rule(y=1),
        Band(x=x, low=curve["low"], high=curve["high"]),
        Line(x=x, y=curve["g"], name="seen"),
        Line(x=x, y=curve["g_shifted"], name="shifted in time", colour=INK, dashed=True, width=1.4),
    ]
    panel = Panel(layers=layers, x=Axis(length.titled("distance between centres")), y=Axis(f"{RATIO}, g(r)"))
    headings: Headings = {"distance": ("distance", length), **with_interval("g", RATIO), **SHIFTED}
    return Page(
        headline=f"Within {near}, {cell} has {number(about['g'])} times as many {neighbours} as random places would "
        f"give ({interval(about['low'], about['high'])}).",
        details=[
            f"Tracks shifted in time, which keep their places, give {number(about['g_shifted'])} times. So much may "
            "come from where cells can be or like to be, and not from each other.",
            f"Intervals are {over(about['level'], about['replicates'])}.",
        ],
        sections=[
            Section(
                key="correlation",
                title="Pair correlation",
                caption="Below 1 cells keep apart, and above 1 they are found together. Neighbours beyond the edge of "
                "the field are allowed for. The band holds for each distance, not for all at once.",
                figure=Figure([panel], 1, 380, "overlay"),
                table=headed(curve, headings),
            ),
            Section(
                key="movies",
                title="Each movie",
                caption=f"Within {near}.",
                table=headed(tables["movies"], {"movie": "Movie", "g": RATIO, **SHIFTED}),
                folded=True,
            ),
        ],
    )
