"""Column names as people spell them. Patterns are matched in full against a name's `key`."""

import re
import unicodedata
from collections.abc import Sequence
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


Patterns = tuple[str, ...]


def axis_patterns(*templates: str, axes: Sequence[str] = "xyz") -> dict[str, Patterns]:
    """The patterns of x, y and z, from templates in which `@` stands for the axis."""
    return {role: tuple(t.replace("@", axis) for t in templates) for role, axis in zip("xyz", axes, strict=True)}


_NUMBERED = "(n|no|nr|num|number|index|id)?"
TRACK = (
    *("trackid", "trackletid", "idoftrack", f"track{_NUMBERED}", f"traj(ectory)?{_NUMBERED}", f"particle{_NUMBERED}"),
    *(f"cell{_NUMBERED}", "tid", "id", f"object{_NUMBERED}", "label"),
)
FRAME = (f"frame{_NUMBERED}", f"slice{_NUMBERED}", "time(index|point|step|samplen)", "image(number|index)")
TIME = ("time", "t", "positiont", "timestamp", "elapsedtime")
MOVIE = (f"movie({_NUMBERED}|name)", f"video({_NUMBERED}|name)", "fov|fieldofview", "file(name)?", "well(id)?")
# Any layout may have had these columns added.
SHARED_ROLES: dict[str, Patterns] = {
    "movie": MOVIE,
    "condition": ("condition", "treatment"),
    "repeat": ("repeat", "replicate"),
    **{f"uropod_{axis}": (f"uropod{axis}",) for axis in "xyz"},
}
_CENTRE = "(position|pos|centroid|center|centre|location|coord|coordinate)"
ANY_AXES = axis_patterns("@", f"{_CENTRE}@", f"@{_CENTRE}", "@m")
ANY_ROLES = {"track": TRACK, "frame": FRAME, "time": TIME, **ANY_AXES}
# IDs, clocks, other copies of the position, and what the tracker worked out from the track itself.
BOOKKEEPING = "|".join(
    [
        *TRACK,
        *FRAME,
        *TIME,
        *MOVIE,
        r"(.*(spot|node|lineage|original|component|image|label|seg|track|unique))?id|(.*column|unnamed|indexlevel)\d+",
        r"index|line|nr|row|parent.*|root|generation|dummy|visibility|.*colou?r|dt|frameinterval|sharedclock|driftremoved|",
        rf"(wtd)?(frame|[xyz])|{_CENTRE}[xyz012]|[xyz]{_CENTRE}|(bbox|boundingbox).*|ellipse(center)?[xy]0",
        r"(velocity|speed|displacement|delta)[xyz]?|[dv][xyz]",
    ]
)
