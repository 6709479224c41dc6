"""The comparison of conditions."""

from .compare import compare
from .design import Design
from .factorial import INTERACTION, MAIN, TREND, TRENDS
from .options import CompareOptions, QuestionOptions
from .relation import BETWEEN, OVER_FRAMES, RelationOptions, relation
from .study import SPEED_SHARE
