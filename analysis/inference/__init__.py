"""From values to statements: estimates with intervals, tests, and their thresholds."""

from .averages import ALIKE, POWER_SUMS, average_from_sums, power_sums, ragged_average
from .clustered import CROWD, FEWEST_CELLS, Average, Clusters, average
from .corrections import adjust_p, confirmed_p
from .estimate import CellAverage
from .monte_carlo import monte_carlo_test
from .skew import skew_allowance, skewed_interval
from .thresholds import apply_thresholds
