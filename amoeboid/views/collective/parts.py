"""What the collective pages share: movies and their zones, side by side."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from amoeboid.analysis import Array
from amoeboid.analysis.parts import WHOLE_FIELD, ZoneOptions
from amoeboid.analysis.result import Findings
from amoeboid.views.drawing import GREY, INK, Axis, Figure, Layer, Line, Panel, Points, Rule
from amoeboid.views.headed import Headings, headed
from amoeboid.views.page import Section
from amoeboid.views.panels import field_panel
from amoeboid.views.words import Scale, capitalised, number, uncapitalised

# A panel for each title: a value per row of a table, and the level of its reference line.
Curves = Mapping[str, tuple[ArrayLike, float]]

MOST_TICKS = 12


class Parts:
    """The movies and zones of one condition's findings, and the movie that is shown in detail."""

    def __init__(self, findings: Findings, options: ZoneOptions) -> None:
        self._boxes, self._paths = findings.drawings["zones"], findings.drawings["paths"]
        self.length = findings.units.length
        self.movies: list[str] = list(dict.fromkeys(self._boxes["movie"].tolist()))
        self.zones: list[str] = list(dict.fromkeys(self._boxes["zone"].tolist()))
        self.movie = options.movie if options.movie in self.movies else self.movies[0]
        self.zoned = self.zones != [WHOLE_FIELD]
        self.count = len(self._boxes)
        self.banded, self._outlines = "structure" in self._boxes, findings.drawings.get("outlines")
        self.noun = "band" if self.banded else "zone" if self.zoned else "movie"
        # Ends the caption of a figure of one movie.
        self.note = f" Shown: movie {self.movie}; choose another under Movie." if len(self.movies) > 1 else ""

    @property
    def distance_words(self) -> str:
        return f"distance to {self._boxes['structure'].iloc[0]}"

    @property
    def distance_title(self) -> str:
        return Scale(self._boxes["unit"].iloc[0]).titled(self.distance_words)

    def name_of(self, zone: str) -> str:
        if not self.banded:
            return f"zone {zone}"
        band = self._boxes[self._boxes["zone"] == zone].iloc[0]
        return f"{number(band['distance_from'], 4)} to {number(band['distance_to'], 4)} {band['unit']}".strip()

    def scoped(self, headline: str) -> str:
        """`headline`, saying so if it is about a part of the field. One of several zones counts them itself."""
        if not self.zoned or len(self.zones) > 1:
            return headline
        return f"Within the chosen zone only: {uncapitalised(headline)}"

    def shown(self, table: pd.DataFrame) -> pd.DataFrame:
        return table[table["movie"] == self.movie] if len(self.movies) > 1 else table

    def by_zone(self, table: pd.DataFrame) -> Iterator[tuple[int, str, pd.DataFrame]]:
        """The shown movie's rows in each zone that has any, with the zone's colour and its name in a legend."""
        table = self.shown(table)
        for colour, zone in enumerate(self.zones):
            own = table[table["zone"] == zone] if self.zoned else table
            if len(own):
                yield colour, self.name_of(zone) if self.zoned else "", own

    def label(self, movie: str, zone: str) -> str:
        names = [f"movie {movie}"] * (len(self.movies) > 1 or not self.zoned) + [self.name_of(zone)] * self.zoned
        return ", ".join(names)

    def labels(self, table: pd.DataFrame) -> list[str]:
        return [self.label(*key) for key in zip(table["movie"].tolist(), table["zone"].tolist(), strict=True)]

    def places(self, table: pd.DataFrame) -> tuple[Array, Axis]:
        """Where each row goes along an axis of zones, with movies spread within each, or along one of movies."""
        movie = np.array([self.movies.index(name) for name in table["movie"].tolist()], float)
        if self.zoned:
            spread = 0.6 * ((movie + 0.5) / len(self.movies) - 0.5)
            zone = np.array([self.zones.index(name) for name in table["zone"].tolist()])
            return zone + spread, Axis(capitalised(self.noun), ticks=self.zones, limits=(-0.5, len(self.zones) - 0.5))
        if len(self.movies) <= MOST_TICKS and max(map(len, self.movies)) <= 4:
            return movie, Axis("Movie", ticks=self.movies, limits=(-0.5, len(self.movies) - 0.5))
        return movie + 1, Axis("Movie, in the table's order", limits=(0, 1.02 * len(self.movies) + 1))

    def table(self, table: pd.DataFrame, columns: Headings) -> pd.DataFrame:
        """`columns` under their headings, after the movie and, if there are any, the zone."""
        return headed(table, {"movie": "Movie", **({"zone": "Zone"} if self.zoned else {}), **columns})

    def _bands_section(self) -> Section:
        layers: list[Layer] = [
            Line(x=own["x"], y=own["y"], colour=colour, name=name, width=1)
            for colour, name, own in self.by_zone(self._paths)
        ]
        if self._outlines is not None:
            edge = self.shown(self._outlines)
            lone = edge[edge["x"].shift().isna() & edge["x"].shift(-1).isna()]
            layers += [Line(x=edge["x"], y=edge["y"], colour=INK), Points(x=lone["x"], y=lone["y"], colour=INK)]
        return Section(
            key="bands",
            title=f"Tracks by {self.distance_words}",
            caption="A sample of the tracks. A step belongs to the band in which its middle lies." + self.note,
            figure=Figure([field_panel(layers, self.length)], panel_height=420),
        )

    def zones_section(self) -> Section:
        if self.banded:
            return self._bands_section()
        paths = self.shown(self._paths)
        layers: list[Layer] = [Line(x=paths["x"], y=paths["y"], colour=GREY if self.zoned else 0, width=1)]
        for colour, name, own in self.by_zone(self._boxes) if self.zoned else ():
            layers.append(Line(**outline(*own[["x0", "y0", "x1", "y1"]].iloc[0]), colour=colour, name=name))
        caption = "A sample of the tracks. A step belongs to the zone in which it starts, and zones are analysed apart."
        return Section(
            key="zones",
            title="Tracks and zones",
            caption=caption + self.note,
            figure=Figure([field_panel(layers, self.length)], panel_height=420),
        )

    def windows_section(self, windows: pd.DataFrame, curves: Curves, caption: str, columns: Headings) -> Section:
        panels = []
        for title, (values, level) in curves.items():
            layers: list[Layer] = [Rule(y=level, colour=GREY)]
            for colour, name, own in self.by_zone(windows.assign(drawn=values)):
                layers += joined_points((own["first_frame"] + own["last_frame"]) / 2, own["drawn"], colour, name)
            panels.append(Panel(layers=layers, x=Axis("Middle of the window (frame)"), y=Axis(title)))
        return Section(
            key="windows",
            title="In sliding time windows",
            caption=caption + self.note,
            figure=Figure(panels, columns=3 if len(panels) == 3 else 2),
            table=self.table(windows, {"first_frame": "From frame", "last_frame": "To frame", **columns}),
        )


def joined_points(x: object, y: object, colour: int, name: str) -> list[Layer]:
    x, y = np.asarray(x, float), np.asarray(y, float)
    return [Line(x=x, y=y, colour=colour, name=name, width=1.5), Points(x=x, y=y, colour=colour, name=name, size=5)]


def outline(x0: float, y0: float, x1: float, y1: float) -> dict[str, Any]:
    return {"x": [x0, x1, x1, x0, x0], "y": [y0, y0, y1, y1, y0]}


def field_size(table: pd.DataFrame) -> Array:
    """|H| of each row."""
    return np.hypot(np.hypot(table["Hx"].to_numpy(), table["Hy"].to_numpy()), np.nan_to_num(table["Hz"].to_numpy()))
