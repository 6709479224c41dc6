"""Memory for temporary arrays."""

from functools import cache

import numpy as np

LARGEST_KEPT = 31 * 2**20  # bytes; glibc's own limit is 32 MiB


@cache
def reuse_freed_memory() -> None:
    """Spare each large temporary array the page faults of fresh memory, which can cost more than its arithmetic.

    glibc hands blocks above 128 KiB back to the system until it has seen a larger one freed. From then on it reuses
    blocks up to that size, and keeps at most twice as much idle (mallopt(3)). Other allocators are not affected.
    """
    np.empty(LARGEST_KEPT, np.uint8)
