"""What a time course is of, and from when its time is counted."""

from dataclasses import dataclass
from typing import ClassVar

from .. import InputError, option
from ..comparison import QuestionOptions

DIVISION = "division"
MOST_MEASURES = 12


@dataclass(frozen=True, kw_only=True)
class TimeCourseOptions(QuestionOptions):
    uses: ClassVar[tuple[str, ...]] = ("alpha", "correction")
    splits_conditions: ClassVar[bool] = False

    measures: tuple[str, ...] = option(
        (), "Measures", "Such as area, or distance <= 0.5 for the share of cells under a threshold. If empty: speed."
    )
    zero_frame: str = option(
        "", "Time zero", "The frame at which, say, a drug was added: 20, or for each movie, as: A: 20; B: 24"
    )
    event: str | None = option(
        None, "Align cells to", "An event of each cell: division, or when a threshold first holds, as distance <= 0.5."
    )
    bleaching: bool = option(
        False,
        "Correct for bleaching",
        "Divide measurements by an exponential, fitted to each movie up to time zero. A steady real change goes too.",
    )
    bins: int = option(30, "Time points", "Frames are averaged into at most so many.", low=3, high=100, advanced=True)
    event_frames: int | None = option(
        None, "Frames around the event", "On each side. If empty: a third of the median track.", low=2, advanced=True
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.named) > MOST_MEASURES:
            raise InputError(f"Choose at most {MOST_MEASURES} measures.")
        if self.zero_frames and self.event:
            raise InputError("Give either a time zero (zero_frame) or an event to align the cells to, not both.")

    @property
    def zero_frames(self) -> dict[str, int]:
        """By movie. The one under "" is that of all others."""
        pieces = [piece.rpartition(":") for piece in self.zero_frame.split(";") if piece.strip()]
        try:
            frames = {movie.strip(): int(frame) for movie, _, frame in pieces}
        except ValueError:
            frames = {}
        if len(frames) < len(pieces) or any(abs(frame) > 2**53 for frame in frames.values()):
            raise InputError("Time zero (zero_frame) is a frame number, such as 20, or one per movie: A: 20; B: 24")
        return frames
