"""Which model is fitted. Every analysis that rests on a model takes these options, so all of them use the same one."""

from dataclasses import dataclass

from ..kinematics import ModeOptions
from ..options import option


@dataclass(frozen=True, kw_only=True)
class SimulationOptions(ModeOptions):
    """Options of an analysis that tests the data against simulations."""

    simulations: int = option(
        399, "Simulations", "Most simulations of the model in a test.", low=39, high=99_999, advanced=True
    )
