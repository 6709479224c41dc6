"""The compiled loop behind `products`."""

import numba
import numpy as np

from ... import Array

RUN = 256  # rows taken at a time, so that they stay in the cache


@numba.njit(cache=True, nogil=True, fastmath=True)
def add_products(real: Array, imag: Array, weight: Array, monomials: Array, starts: Array, sums: Array) -> None:
    """Add to `sums` (cells, monomials) each cell's weighted sum of each monomial over its rows."""
    count, last = monomials.shape[0], monomials.shape[1] - 1
    # Sorted monomials share their leading factors, whose partial products are kept.
    lead_real, lead_imag = np.empty((last + 1, RUN)), np.zeros((last + 1, RUN))
    own_real, own_imag = np.empty((len(real), RUN + 8)), np.empty((len(real), RUN + 8))
    for cell in range(len(starts) - 1):
        for start in range(starts[cell], starts[cell + 1], RUN):
            size = min(RUN, starts[cell + 1] - start)
            for t in range(size):
                lead_real[0, t] = weight[start + t]
            for row in range(len(real)):
                for t in range(size):
                    own_real[row, t], own_imag[row, t] = real[row, start + t], imag[row, start + t]
            for k in range(count):
                shared = 0
                while k > 0 and shared < last and monomials[k, shared] == monomials[k - 1, shared]:
                    shared += 1
                for slot in range(shared, last):
                    row, sign = monomials[k, slot] >> 1, 1.0 - 2 * (monomials[k, slot] & 1)
                    for t in range(size):
                        a, b, c, d = lead_real[slot, t], lead_imag[slot, t], own_real[row, t], sign * own_imag[row, t]
                        lead_real[slot + 1, t], lead_imag[slot + 1, t] = a * c - b * d, a * d + b * c
                row, sign = monomials[k, last] >> 1, 1.0 - 2 * (monomials[k, last] & 1)
                ac = bd = ad = bc = 0.0
                for t in range(size):
                    a, b, c, d = lead_real[last, t], lead_imag[last, t], own_real[row, t], own_imag[row, t]
                    ac, bd, ad, bc = ac + a * c, bd + b * d, ad + a * d, bc + b * c
                sums[cell, k] += complex(ac - sign * bd, bc + sign * ad)
