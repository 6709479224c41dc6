"""From values to statements: estimates with intervals, tests, and their thresholds."""

from .averages import ALIKE, POWER_SUMS, RunningAverage, average_from_sums, power_sums, ragged_average
from .binned import Binned, bins_of
from .clustered import CROWD, FEWEST_CELLS, Clusters, clustered_mean, mean_and_level, over_few, widened_by_flow
from .corrections import adjust_p, confirmed_p
from .difference import Bias, difference_of_means
from .estimate import UNKNOWN, Estimate, critical_t
from .jackknife import MOST_GROUPS, deal, jackknife, uneven_freedom
from .monte_carlo import monte_carlo_test
from .patches import moving_patches
from .power import replicates_needed
from .ratios import over_groups, ratio_of_sums
from .replication import Replication
from .resolution import CONVINCING, SHORTEST_RESOLVED, is_resolved, typical_span, within_reach
from .shared_variance import Z_95, SharedVariance
from .sign_flips import largest_z, sign_flip_test
from .skew import skew_allowance, skewed
from .stretches import STRETCHES, time_blocks
from .survival import kaplan_meier, life_table, median_life, survival_curve
from .tests_table import CHIRALITY, chirality_apart, table_of_tests
from .thresholds import alpha_shares, apply_thresholds
from .weighted_contrast import contrast_over_blocks, contrast_within_blocks
