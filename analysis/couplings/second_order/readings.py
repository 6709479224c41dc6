"""What the sign of a second-order quantity means, in words."""

from ...kinematics import Sector
from ...kinematics.moments import Pair


def reading(sector: Sector, quantity: Pair, positive: bool) -> str:
    """The real part's meaning. For m > 0, "with" is to the same side."""
    a, b = _names(sector, quantity)
    first, second = (sector.variables[index].words for index in (quantity.i, quantity.j))
    # ⟨ẋ w⟩ = −⟨x ẇ⟩: a position's change against a velocity tells which comes first, as an angular momentum does.
    mixed = quantity.kind == "uu" and quantity.i < len(sector.positions) <= quantity.j
    if quantity.kind == "Lxx" or mixed:
        ahead = positive != mixed
        if sector.m == 0:
            return f"{first} leads a {'rise' if ahead else 'fall'} in {second}"
        return f"{first} leads {second}" if ahead else f"{second} leads {first}"
    if quantity.kind == "Luu":
        return f"{a} leads {b}" if positive else f"{b} leads {a}"
    if quantity.kind == "D":
        return f"kicks to {first} and {second} {'agree' if positive else 'oppose'}"
    if quantity.kind == "uu" and quantity.j < len(sector.positions):
        return f"{first} and {second} change {'alike' if positive else 'oppositely'}"
    return f"{a} goes {'with' if positive else 'against'} {b}"


def handed_reading(sector: Sector, quantity: Pair, positive: bool) -> str:
    """The imaginary part's meaning, for someone whom the cell approaches, in right-handed axes."""
    a, b = _names(sector, quantity)
    if quantity.kind in ("Lxx", "Luu"):
        sense = "clockwise" if positive else "anticlockwise"
        return f"{a} rotates {sense}" if quantity.i == quantity.j else f"{a} and {b} rotate {sense}"
    sense = "anticlockwise" if positive else "clockwise"
    return f"{a} is kicked {sense} of {b}" if quantity.kind == "D" else f"{a} lies {sense} of {b}"


def _names(sector: Sector, quantity: Pair) -> list[str]:
    changes = quantity.kind in ("uu", "Luu")
    return [
        sector.variables[index].words + (" rate" if changes and index < len(sector.positions) else "")
        for index in (quantity.i, quantity.j)
    ]
