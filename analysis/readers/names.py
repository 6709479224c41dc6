"""Column names as people spell them. Patterns are matched in full against a name's `key`."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ..unit_names import length_unit, seconds_per


class Name(NamedTuple):
    key: str  # lower-case letters and digits only, without the unit
    unit: str


@lru_cache(maxsize=4096)  # the files of a study have the same columns
def parse_name(text: str) -> Name:
    """`x [µm]`, `X_um` and `x.um.` are all the key `x` with a unit."""
    text = unicodedata.normalize("NFKC", text).strip()
    if bracketed := re.fullmatch(r"(.+?)[\[(]([^\[(]*)[\])]", text):
        return Name(_key(bracketed[1]), bracketed[2].strip())
    if suffixed := re.fullmatch(r"(.+?)(?:[ _]in)?[ _./]{1,3}([^ _./]+)\.?", text):
        key, unit = _key(suffixed[1]), suffixed[2]
        # `x_min` is the corner of a box, not minutes.
        is_time = re.fullmatch(r"d?t|.*time(stamp|elapsed)?|.*interval", key) and seconds_per(unit)
        if is_time or (re.fullmatch(f".*([xyz]|size)|[xyz]{_CENTRE}", key) and length_unit(unit)):
            return Name(key, unit)
    return Name(_key(text), "")


def on_axis(name: str, axis: str) -> list[str]:
    """What the name of an x column could be for another axis: each x in it, changed in turn."""
    places = (found.start() for found in re.finditer("[xX]", name))
    return [name[:at] + (axis if name[at] == "x" else axis.upper()) + name[at + 1 :] for at in places]


def _key(text: str) -> str:
    return re.sub(r"[^a-z0-9]", "", text.lower())


Patterns = tuple[str, ...]


def axis_patterns(*templates: str, axes: Sequence[str] = "xyz") -> dict[str, Patterns]:
    """The patterns of x, y and z, from templates in which `@` stands for the axis."""
    return {role: tuple(t.replace("@", axis) for t in templates) for role, axis in zip("xyz", axes, strict=True)}


# A name is matched by its words, in any order and however they are joined: `cell.center.x`, `ntrack`, `frame_i`.
_NUMBERED = "(n|no|nr|num|number|i|idx|index|id)?"
_SUBJECT = "cell|spot|object|particle|point|nucleus|nuclei|nuclear"
_TRACK = "(track(ing|let)?|traj(ectory)?)"
TRACK = (
    *("trackid", "trackletid", "idoftrack", f"track{_NUMBERED}", f"traj(ectory)?{_NUMBERED}"),
    f"({_SUBJECT}|unique)?{_NUMBERED}{_TRACK}({_NUMBERED}|name|label)",
    *(f"particle{_NUMBERED}", f"cell{_NUMBERED}", "cell(name|label)|id(of)?cell", "tid", "id", f"object{_NUMBERED}"),
    "label",
)
FRAME = (
    *(f"frame{_NUMBERED}", f"slice{_NUMBERED}", "time(index|point|step|samplen)", "image(number|index)"),
    f"({_SUBJECT}|image|time|t)?{_NUMBERED}(frame|timepoint){_NUMBERED}",
)
TIME = (
    "time",
    "t",
    "positiont",
    "timestamp",
    "elapsedtime",
    "timeelapsed|(rel(ative)?|abs(olute)?|real)time|post|tpos",
)
MOVIE = (f"movie({_NUMBERED}|name)", f"video({_NUMBERED}|name)")
# Without a movie column, these together say where a movie was filmed.
PLACE = (
    f"(image)?(metadata)?(plate|dish|chamber|coverslip|well|site|field(ofview)?|fov|(stage|xy)?position|pos|scene|series)"
    f"({_NUMBERED}|name)|file(name)?|originalimagename|(image)?groupnumber"
)
TYPE = "(cell)?type(name)?"
# Any layout may have had these columns added.
SHARED_ROLES: dict[str, Patterns] = {
    "movie": MOVIE,
    "condition": ("condition", "treatment"),
    "repeat": ("repeat", "replicate"),
    "type": (TYPE,),
    "parent": ("parent(track|cell)?(id)?", "mother(id)?"),
    **{f"uropod_{axis}": (f"uropod{axis}",) for axis in "xyz"},
}
_CENTRE = "(position|pos|centroid|center|centre|location|coord|coordinate)"
_ABOUT_POSITION = f"({_CENTRE}|{_SUBJECT}|coords|coordinates|loc|com|of|mass|pixel){{0,4}}"
ANY_AXES = axis_patterns("@", f"{_CENTRE}@", f"@{_CENTRE}", "@m", f"{_ABOUT_POSITION}@{_ABOUT_POSITION}")
ANY_ROLES = {"track": TRACK, "frame": FRAME, "time": TIME, **ANY_AXES}
# IDs, clocks, other copies of the position, and what the tracker worked out from the track itself.
BOOKKEEPING = "|".join(
    [
        *TRACK,
        *FRAME,
        *TIME,
        *MOVIE,
        "fov|fieldofview|file(name)?|well(id)?",
        *(patterns[-1] for patterns in ANY_AXES.values()),
        r"(.*(spot|node|lineage|original|component|image|label|seg|track|unique))?id|(.*column|unnamed|indexlevel)\d+",
        r"index|line|nr|row|parent.*|root|generation|dummy|visibility|.*colou?r|dt|frameinterval|sharedclock|driftremoved|",
        rf"(wtd)?(frame|[xyz])|{_CENTRE}[xyz012]|[xyz]{_CENTRE}|(bbox|boundingbox).*|ellipse(center)?[xy]0",
        r"(velocity|speed|displacement|delta)[xyz]?|[dv][xyz]",
    ]
)
