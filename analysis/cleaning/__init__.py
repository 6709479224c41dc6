"""What is left out of a dataset, or corrected, before any analysis."""

from .checking import QualityOptions, quality
from .preview import preview_cleaning
from .relinking import PIECE, rejoined
from .rules import Cleaning, cell_key, cell_of_key, clean
