"""Units as people and programs spell them."""

import math
import re
from functools import lru_cache

from .units import MICROMETRE

PIXEL = "pixel"
_SECONDS = {
    1e-3: ("ms", "msec", "millisecond"),
    1.0: ("s", "sec", "second"),
    60.0: ("min", "minute"),
    3600.0: ("h", "hr", "hour"),
    86400.0: ("d", "day"),
}
_LENGTHS = {
    # The micro sign often arrives as a Greek mu, as `?`, or mangled by a second decoding.
    MICROMETRE: r"(â?[µμ]|u|\?|\ufffd|\\u00b5)m|microns?|micromet(er|re)s?",
    "nm": r"nm|nanomet(er|re)s?",
    "mm": r"mm|millimet(er|re)s?",
    PIXEL: r"px|pix|pixels?|voxels?",
}


def seconds_per(unit: str) -> float | None:
    """How long a unit of time is, or None if it is not one."""
    name = unit.strip().lower()
    return next((size for size, names in _SECONDS.items() if name in names or name.removesuffix("s") in names), None)


@lru_cache(maxsize=256)
def length_unit(unit: str) -> str | None:
    """Our spelling of a length unit. None for others, such as the `inch` of an image that was never calibrated."""
    return next((name for name, pattern in _LENGTHS.items() if re.fullmatch(pattern, unit.strip(), re.I)), None)


def believed_seconds(step: float, unit: str) -> float | None:
    """A file's time per frame in seconds. Not 1 second, which is what programs write when nobody told them."""
    size = seconds_per(unit)
    return step * size if size and 0 < step < math.inf and (step, size) != (1, 1) else None
