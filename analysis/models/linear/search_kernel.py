"""The arithmetic of one step of BFGS."""

import numpy as np

from ... import Array
from .matrix_kernel import kernel


@kernel
def proposed_step(inverse: Array, gradient: Array) -> tuple[Array, float, float]:
    """Newton's step, cut to at most 1 in any parameter; the gain that it promised; and the slope along what is left."""
    step, slope, longest = np.zeros(len(gradient)), 0.0, 1.0
    for i in range(len(step)):
        for j in range(len(step)):
            step[i] -= inverse[i, j] * gradient[j]
        slope, longest = slope + step[i] * gradient[i], max(longest, abs(step[i]))
    for i in range(len(step)):
        step[i] /= longest
    return step, -slope / 2, slope / longest


@kernel
def learn_curvature(inverse: Array, step: Array, change: Array) -> None:
    """Update the `inverse` curvature in place from the `change` of the gradient, if that bent upwards."""
    image, bend, foreseen = np.zeros(len(step)), 0.0, 0.0
    for i in range(len(step)):
        for j in range(len(step)):
            image[i] += inverse[i, j] * change[j]
        bend, foreseen = bend + change[i] * step[i], foreseen + change[i] * image[i]
    if bend > 0:
        for i in range(len(step)):
            image[i] = (step[i] * (1 + foreseen / bend) / 2 - image[i]) / bend
        for i in range(len(step)):
            for j in range(len(step)):
                inverse[i, j] += image[i] * step[j] + step[i] * image[j]
