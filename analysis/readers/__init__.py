"""Files to `Tracks`: `formats` recognises them, `tables` and `trackers` read spots, `assembly` makes tracks of those,
and `study` puts the movies together."""

from .limits import UNPACKED_BYTES, check_limit
from .options import ROLES, ReadOptions
from .sources import Source
from .summary import summarise
from .surveying import Survey, read, survey
