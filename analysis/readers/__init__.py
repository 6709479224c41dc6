"""Files to `Tracks`: `formats` recognises them, `tables` and `trackers` read spots, `assembly` makes tracks of those,
and `study` puts the movies together."""

from .limits import UNPACKED_BYTES, check_limit
from .options import HOW_TO_MAP, ROLES, ReadOptions
from .sources import Source
from .structures import NewStructure, StructureSource, read_shapes
from .summary import summarise
from .surveying import SKIPPED, Survey, read, survey
