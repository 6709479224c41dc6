"""The `third-order` analysis."""

from .analysis import ThirdOrderOptions, third_order
