"""The senses of motion along a cue and across it, in words."""

from .direction import CueOptions

FIRM = 0.01  # a significant adjusted p above this is called weak evidence
QUARTER_TURN = {"+x": "+y", "+y": "-x", "-x": "-y", "-y": "+x", "+z": "+x", "-z": "+x"}


def senses_of(options: CueOptions) -> tuple[tuple[str, str], tuple[str, str]]:
    """Words for positive and negative motion along, and across."""
    if options.place:
        place = options.place + f" ({', '.join(f'{value:g}' for value in options.target)})" * bool(options.target)
        around = ("around it (from +y to +x)", "around it (from +x to +y)")
        return (f"towards {place}", f"away from {place}"), around
    if options.angle is not None:
        ahead, behind, left, right = (f"towards {(options.angle + turn) % 360:g}°" for turn in (0, 180, 90, 270))
        return (ahead, behind), (left, right)
    axis = options.towards or "+x"
    return _both_ways(axis), _both_ways(QUARTER_TURN[axis])


def _both_ways(axis: str) -> tuple[str, str]:
    up, down = f"towards +{axis[1]}", f"towards −{axis[1]}"
    return (up, down) if axis[0] == "+" else (down, up)
