"""A number with its 95% interval: the one type in which every estimate travels."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy


class Estimate(NamedTuple):
    """Each field is a number, or an array of them. What is not known is NaN."""

    value: Any
    low: Any
    high: Any
    p: Any = np.nan  # two-sided, of the value's being zero
    error: Any = np.nan
    n: Any = 0  # the independent units behind it

    @classmethod
    def of(cls, value: Any, error: Any, freedom: Any, n: Any) -> "Estimate":
        """Student's interval and test."""
        with np.errstate(invalid="ignore", divide="ignore"):
            p = 2 * scipy.special.stdtr(freedom, -np.abs(value) / error)
            margin = critical_t(freedom) * error
            return cls(value, value - margin, value + margin, p, error, n)

    @property
    def interval(self) -> tuple[Any, Any, Any]:
        return self.value, self.low, self.high

    @property
    def t(self) -> Any:
        return self.value / np.where(self.error > 0, self.error, np.nan)

    def scaled(self, factor: Any) -> "Estimate":
        """In another unit. `factor` is positive."""
        return Estimate(self.value * factor, self.low * factor, self.high * factor, self.p, self.error * factor, self.n)

    def mapped(self, function: Callable[[Any], Any]) -> "Estimate":
        """The value and its interval through a rising function. `error` stays on the old scale."""
        return self._replace(value=function(self.value), low=function(self.low), high=function(self.high))

    def widened(self, other: "Estimate", where: Any = True) -> "Estimate":
        """With the wider interval and the larger p of two estimates of one value; `where` has the shape of p."""
        rows = np.reshape(where, np.shape(where) + (1,) * (np.ndim(self.value) - np.ndim(where)))
        keep = (other.high - other.low <= self.high - self.low) | np.isnan(self.high) | ~rows
        low, high, error = (
            np.where(keep, getattr(self, name), getattr(other, name))[()] for name in ("low", "high", "error")
        )
        return self._replace(low=low, high=high, error=error, p=np.maximum(self.p, np.where(where, other.p, 0)))

    def take(self, index: Any) -> "Estimate":
        return Estimate(*(np.broadcast_to(part, np.shape(self.value))[index] for part in self))

    def columns(self, name: str = "estimate", prefix: str = "") -> dict[str, Any]:
        """As the columns of a table."""
        return {name: self.value, f"{prefix}low": self.low, f"{prefix}high": self.high}


UNKNOWN = Estimate(np.nan, np.nan, np.nan)


def critical_t(freedom: Any) -> Any:
    return scipy.special.stdtrit(freedom, 0.975)
