"""The declarations. Each module here lists one family's in `CALIBRATIONS`, and needs no other registration."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from ..declare import Calibration


@cache
def families() -> dict[str, list[Calibration]]:
    return {module.name: import_module(f"{__name__}.{module.name}").CALIBRATIONS for module in iter_modules(__path__)}
