"""Which cells go together: kinds that the data show, and classes or rules that the user chooses."""

from .census import IRREGULAR
from .classes import ClassOptions, classes
from .populations import PopulationOptions, population_labels, populations
from .rules import Rule
