"""One input's `Spots` to calibrated tracks."""

from .assemble import assemble
from .calibration import SCALED_TWICE
from .graphs import connected, link_rows
from .lineage import parents_by_id, with_parents
