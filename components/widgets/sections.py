"""A presentation as components, in parts that the browser can swap one by one (assets/view.js)."""

import math
from collections.abc import Callable, Collection
from typing import Any

import dash_ag_grid
import pandas as pd
from dash import dcc, html

from amoeboid.views.drawing.figure import Figure, Points
from amoeboid.views.drawing.grid import NARROWEST, USUAL
from amoeboid.views.drawing.screen import CONFIG, plotly_figure
from amoeboid.views.page import Section

from .attributes import data

MOST_GRID_ROWS = 7000
WIDEST_TEXT = 26  # letters in a column, beyond which they go on in another line
CLICK_HINT = " Click a cell's point to see its track."
ZONE_HINT = " Drag on the plot to add a zone; empty the Zones box to remove them."
Download = Callable[[str, str], str]  # (section key, extension) -> address


def fold(key: str, title: str, body: Any, **props: Any) -> html.Details:
    """What is inside a fold is sent only while the reader has it open."""
    return html.Details([html.Summary(title), body], **data(fold=key), **props)


def section_view(
    section: Section, opened: Collection[str], download: Download | None = None, cleaning: str = ""
) -> dict[str, Any]:
    """The section's empty `frame`, and the `parts` that go into its holders, by the holders' ids.

    Every holder is named, with None if it is to be empty.
    `cleaning` is the address of the cleaning that the section offers.
    """
    key = section.key
    shown = not section.folded or key in opened
    parts: dict[str, Any] = dict.fromkeys([f"figure-{key}"] + [f"table-{key}"] * (section.table is not None))
    parts[f"caption-{key}"] = (section.caption + _hint(section)).strip()
    body: list[Any] = [html.Div(id=f"figure-{key}"), html.P(id=f"caption-{key}", className="caption")]
    table = html.Div(id=f"table-{key}")
    has_figure, has_table = section.figure is not None, section.table is not None
    if shown and section.figure is not None:
        drawn = parts[f"figure-{key}"] = graph(section.figure, id={"graph": key})
        if key == "zones":  # assets/view.js turns a drawn rectangle into the option of that name
            drawn.figure["layout"]["dragmode"] = "drawrect"
    if section.table is not None:
        body.append(fold(f"{key}/table", "Table", table) if has_figure else table)
        if shown and (not has_figure or f"{key}/table" in opened):
            parts[f"table-{key}"] = grid(section.table)
    if cleaning:
        body.append(html.P(dcc.Link("Preview this cleaning", cleaning, className="button")))
    if download:
        kinds = ["svg", "pdf", "png"] * has_figure + ["csv", "xlsx"] * has_table
        links: list[Any] = [html.A(kind.upper(), href=download(key, kind), **data(export=kind)) for kind in kinds]
        tailor = html.Button("Export for a paper…", className="link", **data(dialog=download(key, "form")))
        body.append(html.Div([tailor] * has_figure + links, className="exports"))
    if section.folded:
        frame: Any = fold(key, section.title, html.Div(body), id=f"section-{key}", className="card")
    else:
        frame = html.Section([html.H2(section.title), *body], id=f"section-{key}", className="card")
    return {"key": key, "frame": frame, "parts": parts}


def _hint(section: Section) -> str:
    """What only the dashboard can do, and so no caption may say."""
    layers = section.figure.layers if section.figure else ()
    leads_to_cells = any(isinstance(layer, Points) and layer.cells is not None for layer in layers)
    return CLICK_HINT * leads_to_cells + ZONE_HINT * (section.key == "zones")


def graph(figure: Figure, **props: Any) -> Any:
    drawn = plotly_figure(figure)
    # assets/view.js gives it its width.
    return dcc.Graph(
        figure=drawn, config=CONFIG, responsive=False, style={"height": drawn["layout"]["height"]}, **props
    )


def grid(table: pd.DataFrame) -> html.Div:
    """Grid cells and headers are literal text."""
    shown = table.head(MOST_GRID_ROWS)
    columns = [_column(f"c{number}", str(name), shown.iloc[:, number]) for number, name in enumerate(shown.columns)]
    rows = [{f"c{n}": _cell(value) for n, value in enumerate(row)} for row in shown.itertuples(index=False, name=None)]
    lines = max((column.pop("lines") for column in columns), default=1)
    component = dash_ag_grid.AgGrid(
        rowData=rows,
        columnDefs=columns,
        defaultColDef={"sortable": True, "resizable": True, "wrapHeaderText": True},
        dashGridOptions={
            "rowHeight": 28,
            "headerHeight": 40,
            "enableCellTextSelection": True,
            "suppressMenuHide": False,
        },
        style={"height": 58 + min(max(len(rows), 1) * (10 + 18 * lines), 28 * 14)},
    )
    cut = f"The first {len(shown):,} of {len(table):,} rows. The CSV has them all." if len(shown) < len(table) else ""
    width = sum(column["initialWidth"] for column in columns)
    wide = html.Span(" Scroll sideways for more columns.", className="" if width > USUAL else "when-narrow")
    # A grid that is given other columns keeps the widths, order and filters of the old ones.
    return html.Div([component, html.Small([cut, *[wide] * (width > NARROWEST)])], key=str(columns))


def _column(field: str, name: str, values: pd.Series) -> dict[str, Any]:
    column: dict[str, Any] = {"field": field, "headerName": name, "cellDataType": False, "filter": len(values) > 14}
    letters, lines = 5, 1
    if values.dtype.kind in "fiu":
        letters = 9 if values.dtype.kind == "f" else 5
        column.update(type="rightAligned", filter=column["filter"] and "agNumberColumnFilter")
        column["valueFormatter"] = {"function": "fourDigits(params.value)"}
    elif len(values):
        letters = int(values.head(300).map(lambda value: len(str(value))).max())
        most = WIDEST_TEXT * (1 if name in ("Condition", "Movie") or letters < 2 * WIDEST_TEXT else 2)
        if letters > most:
            column.update(wrapText=True, autoHeight=True)
            letters, lines = most, math.ceil(1.1 * letters / most)
    heading = max([len(name) // 2 + 1, *map(len, name.split())])  # on two lines
    return {
        **column,
        "lines": lines,
        "initialWidth": min(340, max(7 * letters, 8 * heading + 22 * bool(column["filter"])) + 20),
    }


def _cell(value: Any) -> Any:
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if isinstance(value, float) and math.isinf(value):
        return "∞" if value > 0 else "−∞"
    return None if pd.isna(value) else value
