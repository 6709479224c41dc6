"""Whether the labels of a movie stay with their cells."""

from dataclasses import dataclass
from math import dist

import scipy

# Labels that jump to another cell in more than this share of steps were numbered anew in each frame.
MOST_SWAPS = 0.05

Places = dict[int, tuple[list[float], float]]  # label -> centroid and radius


@dataclass
class Links:
    """What labels do from frame to frame. A jump is longer than the cell; a swap is a jump to another label's place."""

    steps: int = 0
    jumps: int = 0
    swaps: int = 0
    counted_from_one: bool = True  # every frame has the labels 1 to n, as segmentation alone leaves them

    def add(self, before: Places, now: Places) -> None:
        self.counted_from_one &= max(now, default=0) == len(now)
        kept = [(before[label], now[label]) for label in before.keys() & now.keys()]
        jumped = [new for old, new in kept if dist(new[0], old[0]) > old[1] + new[1]]
        self.steps, self.jumps = self.steps + len(kept), self.jumps + len(jumped)
        if jumped:
            landed, radii = zip(*jumped, strict=True)
            nearest = scipy.spatial.KDTree([centroid for centroid, _ in before.values()]).query(landed)[0]
            self.swaps += int((nearest < radii).sum())

    @property
    def were_never_made(self) -> bool:
        """Slow cells keep their numbers by luck until one comes or goes, so few swaps can be evidence enough."""
        return self.swaps > max(MOST_SWAPS * self.steps, 2) or (self.counted_from_one and self.swaps > self.jumps / 2)
