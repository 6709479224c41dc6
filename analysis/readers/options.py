"""What a user may say about files that the files do not say themselves."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from ..data import AXES, UROPOD
from ..errors import InputError
from ..options import TWO_READINGS, Settings, option
from ..unit_names import length_unit, seconds_per

# What `column` can assign. `time` holds time stamps; `frame` counts images.
ROLES = ("track", "frame", "time", *AXES, "movie", "condition", "repeat", "type", "parent", *UROPOD)


@dataclass(frozen=True, kw_only=True)
class ReadOptions(Settings):
    """Calibration and column choices. They hold no paths, so they are safe to take from a browser."""

    frame_interval: str | None = option(None, "Frame interval", "Time between frames: 60s, 10min, 250ms, 1h.")
    pixel_size: float | None = option(None, "Pixel size", "µm per unit of the file's x and y.", low=1e-9, high=1e9)
    z_size: float | None = option(None, "z step", "µm per unit of the file's z.", low=1e-9, high=1e9)
    length_unit: str | None = option(
        None, "Length unit", "The unit that the positions are already in, such as µm or nm.", advanced=True
    )
    column: tuple[str, ...] = option(
        (), "Columns", f"role=name, such as track=ID; z= reads no z. Roles: {', '.join(ROLES)}.", advanced=True
    )
    sheet: str | None = option(None, "Sheet", "Read only this sheet of a workbook.", advanced=True)
    decimal: Literal["auto", "point", "comma"] = option(
        "auto", "Decimal mark", "For tables in which 1,234 could be read either way.", advanced=True
    )
    axes: str | None = option(
        None,
        "Axes",
        "A letter per axis. Label TIFF: TYX, TZYX. MATLAB or R array: T time, P position, N cell, M movie, as in NPT.",
        advanced=True,
    )
    trust_labels: bool = option(
        False, "Trust the labels", "Read label images even if their cells seem not to be tracked.", advanced=True
    )
    polarity: Literal["auto", "always", "never"] = option(
        "auto", "Polarity axis", "Whether to estimate an axis from meshes, masks or outlines.", advanced=True
    )
    rename: tuple[str, ...] = option(
        (),
        "Rename measurements",
        "new=old, where * stands for any text: distance=Intensity_Min_Ch*. Those that get one name are merged.",
        advanced=True,
    )
    measurement_unit: tuple[str, ...] = option(
        (), "Units of measurements", "name=unit, such as distance=mm. Values are not converted.", advanced=True
    )

    def __post_init__(self) -> None:
        for name in ("column", "rename", "measurement_unit"):
            if isinstance(given := getattr(self, name), Mapping):
                object.__setattr__(self, name, [f"{key}={'' if to is None else to}" for key, to in given.items()])
        super().__post_init__()
        if self.frame_interval is not None:
            parse_interval(self.frame_interval)
        for pair in self.column:
            if "=" not in pair or _role(pair) not in ROLES:
                raise InputError(f"Write column {pair!r} as role=name, such as track=ID. Roles: {', '.join(ROLES)}.")
        for name, form in {"rename": "new=old", "measurement_unit": "name=unit"}.items():
            if bad := [pair for pair in getattr(self, name) if not all(map(str.strip, pair.partition("=")))]:
                raise InputError(f"Write {name} {bad[0]!r} as {form}.")
        if self.pixel_size is not None and self.length_unit is not None:
            raise InputError("Give a pixel size, which converts positions to µm, or a length unit, but not both.")

    @property
    def seconds(self) -> float | None:
        """The frame interval in seconds."""
        return None if self.frame_interval is None else parse_interval(self.frame_interval)

    @property
    def named_unit(self) -> str | None:
        """The length unit, in our spelling if we know it."""
        return self.length_unit and (length_unit(self.length_unit) or self.length_unit)

    @property
    def chosen_columns(self) -> dict[str, str]:
        """Role to column name; an empty name switches the role off."""
        return {_role(pair): pair.partition("=")[2].strip() for pair in self.column}


def _role(pair: str) -> str:
    role = pair.partition("=")[0].strip().lower()
    return {"cell": "track", "t": "time"}.get(role, role)


def parse_interval(text: str) -> float:
    """`60s`, `10 min` or `1,5 h` in seconds. A bare number is refused, since its unit would be a guess."""
    parts = re.fullmatch(r"\s*((?:\d+[.,]?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*([A-Za-z]+)\s*", text)
    seconds = float(parts[1].replace(",", ".")) * (seconds_per(parts[2]) or 0) if parts else 0
    if parts and TWO_READINGS.fullmatch(parts[1]):
        raise InputError(f"The comma in {text!r} could mark decimals or thousands. Write a decimal point, or no comma.")
    if not 0 < seconds < math.inf:
        raise InputError(
            f"Write the frame interval as a positive number with its unit (60s, 10min, 250ms, 1h), not {text!r}."
        )
    return seconds


HOW_TO_MAP = "Choose the columns in the preview, or with --column track=NAME --column frame=NAME --column x=NAME ..."
