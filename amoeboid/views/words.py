"""Numbers as they read in a sentence, and the units in which every page shows them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from amoeboid.analysis import Units

LOW = 'Y. I. Low, "Quantifying T cell morphodynamics and migration in 3D collagen matrices"'
AGLIARI = "E. Agliari et al., Science Advances 6, eaay2103 (2020)"
SLOW_FILMING = 10  # seconds per frame, from which times are shown in minutes


def number(value: float, digits: int = 3) -> str:
    """`digits` significant figures, with an exponent only for very small or very large values."""
    if not math.isfinite(value):
        return "not available" if math.isnan(value) else "−∞" if value < 0 else "∞"
    rounded = float(f"{value:.{digits}g}")
    text = f"{rounded:,.0f}" if 10 ** (digits - 1) <= abs(rounded) < 1e7 else f"{rounded:.{digits}g}"
    return "−" + text[1:] if text.startswith("-") else text


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def over(level: str, replicates: int) -> str:
    """What an interval or a test rests on, from the columns `level` and `replicates`."""
    noun = level if replicates != 1 else level.removesuffix("s")
    return f"over {replicates:,} {noun}" + " of cells that move together" * (level == "patches")


def interval(low: float, high: float) -> str:
    if math.isnan(low) or math.isnan(high):
        return "no interval"
    digits = next((digits for digits in range(3, 7) if number(low, digits) != number(high, digits)), 3)
    return f"95% interval {number(low, digits)} to {number(high, digits)}"


def p_value(p: float) -> str:
    return "p < 1e-300" if p == 0 else f"p = {number(p, 2)}"


def adjusted(p: float) -> str:
    return f"adjusted {p_value(p)}"


def capitalised(words: str) -> str:
    return words[:1].upper() + words[1:]


def uncapitalised(sentence: str) -> str:
    return sentence[:1].lower() + sentence[1:]


def listed(parts: Sequence[str], last: str = " and ", comma: str = ", ") -> str:
    return last.join([comma.join(parts[:-1]), parts[-1]]) if len(parts) > 1 else parts[0]


class Scale(NamedTuple):
    """A unit that people quote, and the factor that leads to it from the unit of tables."""

    unit: str
    factor: float = 1.0

    @classmethod
    def of(cls, table_unit: str, units: Units) -> "Scale":
        """Rates per second become rates per minute, and the times of slowly filmed movies minutes."""
        if table_unit.endswith("/s"):
            return cls(table_unit.removesuffix("s") + "min", 60.0)
        if table_unit == "s" and units.per_frame >= SLOW_FILMING:
            return cls("min", 1 / 60)
        return cls("frames" if table_unit == "frame" else table_unit)

    def value(self, value: float) -> str:
        return number(value * self.factor) + self._suffix

    def interval(self, low: float, high: float) -> str:
        return interval(low * self.factor, high * self.factor) + ("" if math.isnan(low - high) else self._suffix)

    def titled(self, words: str) -> str:
        return capitalised(f"{words} ({self.unit})" if self.unit else words)

    @property
    def _suffix(self) -> str:
        return self.unit if self.unit in ("", "°", "%") else f" {self.unit}"


def speed_scale(units: Units) -> Scale:
    return Scale.of(f"{units.length}/{units.time}", units)


def time_scale(units: Units) -> Scale:
    return Scale.of(units.time, units)


def duration(time: float, units: Units, digits: int = 3) -> str:
    """A reported time in the unit of the page's axes, with the next larger unit beside a long one."""
    unit, factor = time_scale(units)
    text, larger = f"{number(time * factor, digits)} {unit}", {"s": "min", "min": "h"}.get(unit)
    return f"{text} = {number(time * factor / 60, 2)} {larger}" if larger and 180 <= time * factor < math.inf else text


def fitted_time(time: float, low: float, high: float, units: Units) -> str:
    """A time with its interval. One that is not resolved is NaN, and `low` and `high` are then its bounds."""
    if not math.isnan(time):
        return f"{duration(time, units)} ({time_scale(units).interval(low, high)})"
    return f"not resolved ({time_bounds(low, high, units) or 'the data set no bound'})"


def time_bounds(low: float, high: float, units: Units) -> str:
    sides = (("more", low), ("less", high))
    return " and ".join(f"{side} than {duration(bound, units)}" for side, bound in sides if 0 < bound < math.inf)
