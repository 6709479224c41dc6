"""Second, third and fourth order, and trends."""

from amoeboid.views.couplings.fourth_order import FOURTH_ORDER
from amoeboid.views.couplings.second_order import SECOND_ORDER
from amoeboid.views.couplings.stationarity import STATIONARITY
from amoeboid.views.couplings.third_order import THIRD_ORDER

__all__ = ["FOURTH_ORDER", "SECOND_ORDER", "STATIONARITY", "THIRD_ORDER"]
