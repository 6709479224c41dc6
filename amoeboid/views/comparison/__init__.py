"""The comparison of conditions."""

from amoeboid.views.comparison.compare import COMPARE

__all__ = ["COMPARE"]
