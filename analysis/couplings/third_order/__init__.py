"""The `third-order` analysis."""

from .analysis import EXPLAINED, ThirdOrderOptions, third_order
