"""Column names as people spell them."""

import re
import unicodedata
from typing import NamedTuple

from ..unit_names import length_unit, seconds_per


class Name(NamedTuple):
    key: str  # lower-case letters and digits only, without the unit
    unit: str


def parse_name(text: str) -> Name:
    """`x [µm]`, `X_um` and `x.um.` are all the key `x` with a unit."""
    text = unicodedata.normalize("NFKC", text).strip()
    if bracketed := re.fullmatch(r"(.+?)[\[(]([^\[(]*)[\])]", text):
        return Name(_key(bracketed[1]), bracketed[2].strip())
    if suffixed := re.fullmatch(r"(.+?)(?:[ _]in)?[ _./]{1,3}([^ _./]+)\.?", text):
        key, unit = _key(suffixed[1]), suffixed[2]
        # `x_min` is the corner of a box, not minutes.
        is_time = re.fullmatch(r"d?t|.*time(stamp)?|.*interval", key) and seconds_per(unit)
        if is_time or (key.endswith(("x", "y", "z", "size")) and length_unit(unit)):
            return Name(key, unit)
    return Name(_key(text), "")


def _key(text: str) -> str:
    return re.sub(r"[^a-z0-9]", "", text.lower())
