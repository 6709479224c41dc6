"""Which model is fitted. Every analysis that rests on a model takes these options, so all of them use the same one."""

from dataclasses import dataclass
from typing import Literal

from .. import option
from ..kinematics import ModeOptions

TimeScales = Literal["auto", "none", "one", "two"]
MODEL_CHOICE = ("measurements", "half_step", "noise", "time_scales", "sector_frame")


@dataclass(frozen=True, kw_only=True)
class ModelOptions(ModeOptions):
    sector_frame: Literal["auto", "lab"] = option(
        "auto", "Frame", "auto: each cell's own, if cells have a polarity axis. lab: ignore any axis.", advanced=True
    )
    noise: bool = option(
        True, "Measurement noise", "Fit an error on every measured value. Ignored, it shortens times.", advanced=True
    )
    time_scales: TimeScales = option(
        "auto",
        "Time scales",
        "How many persistence times to fit. Only with auto can shapes get a slow part.",
        advanced=True,
    )


@dataclass(frozen=True, kw_only=True)
class SimulationOptions(ModelOptions):
    """Options of an analysis that tests the data against simulations."""

    simulations: int = option(
        399, "Simulations", "Most simulations of the model in a test.", low=39, high=99_999, advanced=True
    )
