"""The comparison of conditions."""

from .compare import CompareOptions, compare
