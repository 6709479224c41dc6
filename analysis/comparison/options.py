"""What to compare, and with what."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from .. import InputError, Options, option
from ..motility import CueOptions, MeasureOptions


@dataclass(frozen=True, kw_only=True)
class SelectionOptions(Options):
    only: str | None = option(
        None,
        "Only where",
        "Keep the frames that meet a threshold, such as area > 200, or the cells, such as mean(area) > 200.",
        advanced=True,
    )


@dataclass(frozen=True, kw_only=True)
class ReplicateOptions(CueOptions, MeasureOptions):
    window: int | None = option(
        None,
        "Window",
        "Steps over which displacement and straightness are taken. If empty: what 3 in 4 tracks reach.",
        low=2,
        advanced=True,
    )


@dataclass(frozen=True, kw_only=True)
class QuestionOptions(Options):
    """What is compared, in level or in course, and with what."""

    control: str | None = option(None, "Control", "Compare each condition with this one. If empty: every pair.")
    measures: tuple[str, ...] = option(
        (),
        "Measures",
        "Any measure of motion, or column of the data. Choose before seeing the result. If empty: all of motion.",
    )
    share_of: str | None = option(None, "Share of time with", "Compare the time for which this is within the limit.")
    limit: str | None = option(None, "Limit", "Such as <= 0.5 or > 2. Speeds are per minute.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.share_of and not self.limit:
            raise InputError(f"Give a limit for {self.share_of}, such as <= 0.5 or > 2.")
        if self.limit and self.limit.strip()[0] not in "<>=≤≥":
            raise InputError(f"Say which side of the limit counts: < {self.limit} or > {self.limit}.")
        if self.limit and not self.share_of:
            raise InputError("Choose the measure to which the limit applies, under 'Share of time with'.")

    @property
    def named(self) -> tuple[str, ...]:
        """The measures that were asked for."""
        return (*[f"{self.share_of} {self.limit}"] * bool(self.share_of), *self.measures)


@dataclass(frozen=True, kw_only=True)
class CompareOptions(SelectionOptions, ReplicateOptions, QuestionOptions):
    uses: ClassVar[tuple[str, ...]] = ("sectors", "alpha", "correction", "seed")
    splits_conditions: ClassVar[bool] = False

    count_contacts: bool = option(False, "Count contacts", "Also compare how often cells come within that limit.")
    # Not instant as elsewhere: most measures belong to no sector, so a finished table cannot be filtered by one.
    sectors: tuple[int, ...] = option(
        (0, 1, 2), "Sectors", "Compare the models of these m-sectors.", low=0, high=2, advanced=True
    )
    unit: Literal["repeat", "movie", "cell"] = option(
        "repeat",
        "Unit of replication",
        "What counts as an independent observation. Movies or cells can only show that these dishes differ.",
    )
    models: bool = option(True, "Fit models", "Also compare fitted times, diffusivities, irreversibility, J and H.")
    factors: tuple[str, ...] = option(
        (), "Factors", "Two text columns. If empty: those that make a grid, or else the names.", advanced=True
    )
    planned_change: float = option(
        25,
        "Change to plan for",
        "In percent, or in points for a share. The answer says how many repeats would find it.",
        low=1,
        high=95,
        advanced=True,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(set(self.factors)) not in (0, 2):
            raise InputError("Name two different factors, or none.")
