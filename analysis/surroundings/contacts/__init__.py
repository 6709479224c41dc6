"""Episodes in which cells touch each other, or a structure."""

from .analysis import ContactOptions, contacts
