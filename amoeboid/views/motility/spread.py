"""Words for cells whose MSD is no diffusion, from the table `spread`."""

from typing import Any

from amoeboid.analysis import Units
from amoeboid.analysis.result import Findings
from amoeboid.views.words import Scale


def spread_of(findings: Findings) -> Any:
    return next(findings.tables["spread"].itertuples())


def speed_headline(speed: str, evidence: str, spread: Any) -> str:
    if spread.status == "still":
        return f"The steps are noise, not motion: cells get no farther with time. They only seem to move at {speed}."
    return f"Cells move at {speed} on average ({evidence})." + " They are confined." * (spread.status == "confined")


def no_diffusion(spread: Any, units: Units) -> str:
    if spread.status != "confined":
        return "Still cells have no diffusion coefficient." if spread.status == "still" else spread.reason
    length = Scale(units.length)
    return (
        f"The MSD levels off, as for cells within a radius of {length.value(spread.radius)} "
        f"({length.interval(spread.radius_low, spread.radius_high)}). There is no long-time diffusion coefficient."
    )
