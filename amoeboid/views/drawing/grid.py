"""Where the panels of a figure go on screen, with room for their labels in the narrowest window that is served."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from amoeboid.views.drawing.figure import Figure, Panel
from amoeboid.views.drawing.labels import category_labels, longest_line, row_labels, wrapped

# In pixels. The widths of letters are those of the widest usual font.
# A margin that is too small by two pixels makes Plotly widen it, and draw the whole figure a second time.
TITLE_ROOM, AXIS_ROOM, BRACKET_ROOM, LEGEND_LINE, LEFT_ROOM, RIGHT_ROOM = 28, 56, 24, 23, 76, 24
LINE_HEIGHT, LETTER_WIDTH, BOLD_WIDTH, TICK_WIDTH = 16, 6.6, 7.5, 6.2
AROUND_LEGEND, LONG_LABELS = 26, 128
NARROWEST, USUAL = 580, 780  # the figure, in a window of 1,000 and of 1,280
COLUMN_GAP = 0.13  # of the width
ROW_LETTERS, LEGEND_LETTERS = 44, 72  # on a line of a category's label, and of a legend's entry


@dataclass(frozen=True)
class Labels:
    """A panel's, broken into lines."""

    title: str
    x_title: str
    y_title: str
    x_ticks: list[str]
    y_ticks: list[str]
    slanted: bool  # the ticks of x

    @property
    def room_below(self) -> int:
        slant = 0.87 * TICK_WIDTH * max(map(len, self.x_ticks)) if self.slanted else 0
        return _extra_room([self.x_title]) + _extra_room(self.x_ticks) + int(slant)


@dataclass(frozen=True, eq=False)
class Grid:
    figure: Figure

    @cached_property
    def columns(self) -> int:
        return max(1, min(self.figure.columns, len(self.figure.panels)))

    @cached_property
    def _in_3d(self) -> bool:
        """Such panels hold their own labels."""
        return all(panel.z for panel in self.figure.panels)

    @cached_property
    def gap(self) -> float:
        return 0.0 if self.columns == 1 else COLUMN_GAP

    @cached_property
    def width(self) -> float:
        """Of a panel, as a share of all."""
        return (1 - self.gap * (self.columns - 1)) / self.columns

    def _y_ticks(self, panel: Panel) -> list[str]:
        return row_labels(panel.y, ROW_LETTERS if self.columns == 1 else ROW_LETTERS // 2)

    @cached_property
    def left_room(self) -> int:
        first = self.figure.panels[:: self.columns]
        rooms = (TICK_WIDTH * longest_line(self._y_ticks(own)) + 14 + 22 * bool(own.y.title) for own in first)
        return 8 if self._in_3d else int(max([LEFT_ROOM, *rooms]))

    @cached_property
    def panel_width(self) -> float:
        """In pixels, at its narrowest."""
        return self.width * (NARROWEST - self.left_room - RIGHT_ROOM)

    def title_shift(self, number: int) -> int:
        """A title starts above the labels of the rows, which leave the axes too little room for it."""
        return self.left_room - 8 if number % self.columns == 0 and self.left_room > LONG_LABELS else 0

    @cached_property
    def labels(self) -> list[Labels]:
        labels = []
        for number, panel in enumerate(self.figure.panels):
            x_ticks, slanted = category_labels(panel.x, self.panel_width / TICK_WIDTH)
            labels.append(
                Labels(
                    wrapped(panel.title, (self.panel_width + self.title_shift(number)) / BOLD_WIDTH + 1),
                    wrapped(panel.x.title, (self.panel_width + 24) / LETTER_WIDTH),
                    wrapped(panel.y.title, (self.figure.panel_height - TITLE_ROOM) / LETTER_WIDTH),
                    x_ticks,
                    self._y_ticks(panel),
                    slanted,
                )
            )
        return labels

    @cached_property
    def axes_height(self) -> float:
        asked: float = self.figure.panel_height - TITLE_ROOM - AXIS_ROOM
        if self._in_3d:
            return min(asked + AXIS_ROOM, self.panel_width * 0.9)
        if all(panel.equal_aspect for panel in self.figure.panels):  # a tall, narrow map is mostly empty
            asked = min(asked, 1.7 * self.panel_width)
        rows = (len(own.y_ticks) * (1.15 * _extra_room(own.y_ticks) + LINE_HEIGHT) for own in self.labels)
        return max([asked, *rows])

    @cached_property
    def title_room(self) -> int:
        brackets = max((len(panel.brackets) for panel in self.figure.panels), default=0)
        return TITLE_ROOM + _extra_room(own.title for own in self.labels) + BRACKET_ROOM * brackets

    @cached_property
    def axis_room(self) -> int:
        return 8 if self._in_3d else AXIS_ROOM + max((own.room_below for own in self.labels), default=0)

    @cached_property
    def _row_height(self) -> float:
        return self.title_room + self.axes_height + self.axis_room

    @cached_property
    def height(self) -> float:
        """Without the last row's labels, which are in the margin."""
        return max(1, math.ceil(len(self.figure.panels) / self.columns)) * self._row_height - self.axis_room

    def domain(self, number: int) -> dict[str, list[float]]:
        row, column = divmod(number, self.columns)
        left, top = column * (self.width + self.gap), 1 - (row * self._row_height + self.title_room) / self.height
        return {"x": [left, min(1.0, left + self.width)], "y": [max(0.0, top - self.axes_height / self.height), top]}


def legend_room(names: Iterable[str]) -> int:
    """Plotly takes more from the panels if the entries need it."""
    lines, free = 0, 0.0
    for name in names:
        width = 48 + LETTER_WIDTH * min(len(name), LEGEND_LETTERS)
        lines, free = (lines, free - width) if width <= free else (lines + 1, USUAL - width)
    return LEGEND_LINE * lines + AROUND_LEGEND if lines else 4


def _extra_room(labels: Iterable[str]) -> int:
    return LINE_HEIGHT * max((label.count("\n") for label in labels), default=0)
