"""The compiled loops that run once for every outline. Vertices are (n, 2), contiguous, and in order."""

import numba
import numpy as np

from .. import Array

kernel = numba.njit(cache=True, nogil=True, error_model="numpy")

MOST_CHECKED = 1000  # vertices: a longer outline is thinned before crossings are sought
FEWEST_STAIRS = 17
ROUNDING = 2.0**-21  # of a coordinate: ImageJ keeps single precision, and an outline may touch itself


@kernel
def examine(given: Array) -> tuple[Array, bool, bool, int]:
    """The vertices without repeats; whether they are degenerate; whether they cross; and their length in pixels.

    That length is 0 unless the outline was traced along pixels, however the grid lies.
    """
    vertices, n = np.empty((len(given), 2)), 0
    xx = xy = yy = 0.0
    for i in range(len(given)):
        if given[i, 0] != given[i - 1, 0] or given[i, 1] != given[i - 1, 1]:
            vertices[n, 0], vertices[n, 1] = given[i, 0], given[i, 1]
            x, y = given[i, 0] - vertices[0, 0], given[i, 1] - vertices[0, 1]
            xx, xy, yy, n = xx + x * x, xy + x * y, yy + y * y, n + 1
    vertices = vertices[:n]
    if n < 3 or not xx * yy - xy * xy > 1e-12 * (xx + yy) ** 2:  # also what is not finite
        return vertices, True, False, 0

    edges, length, shortest, longest, grid = np.empty(n, np.complex128), 0.0, np.inf, 0.0, 0j
    for i in range(-1, n - 1):
        edge = complex(vertices[i + 1, 0] - vertices[i, 0], vertices[i + 1, 1] - vertices[i, 1])
        own = np.sqrt(edge.real**2 + edge.imag**2)
        edges[i], length, shortest = edge * (1 / own), length + own, min(shortest, own)
        if own > longest:
            longest, grid = own, edges[i].conjugate()
    stairs = n >= FEWEST_STAIRS
    for i in range(n):
        twice = edges[i] * grid * edges[i] * grid
        stairs = stairs and abs((twice * twice).imag) < 0.05
    pixels = round(min(length / shortest, 100.0 * n)) if stairs else 0

    stride = 1 + n // MOST_CHECKED
    m = (n + stride - 1) // stride
    xs, ys = np.empty(m + 1), np.empty(m + 1)
    for i in range(m + 1):
        xs[i], ys[i] = vertices[i % m * stride, 0] - vertices[0, 0], vertices[i % m * stride, 1] - vertices[0, 1]
    slack, crossings = ROUNDING * np.abs(vertices).max() * longest * stride, 0
    for i in range(m):
        x, y, dx, dy = xs[i], ys[i], xs[i + 1] - xs[i], ys[i + 1] - ys[i]
        for j in range(i):  # two edges cross if each has the ends of the other on opposite sides
            ux, uy, ex, ey = xs[j] - x, ys[j] - y, xs[j + 1] - xs[j], ys[j + 1] - ys[j]
            side, other, turn = dx * uy - dy * ux, ey * ux - ex * uy, dx * ey - dy * ex
            # The ends of one edge lie at side and side + turn, and of the other at other and other - turn.
            crossings += max(abs(side + turn / 2), abs(other - turn / 2)) < abs(turn / 2) - slack
    return vertices, False, crossings > 0, pixels


@kernel
def resample(vertices: Array, count: int) -> Array:
    """`count` points at equal distances along a polygon, from its first vertex."""
    n = len(vertices)
    along, points, edge = np.zeros(n + 1), np.empty((count, 2)), 0
    for i in range(n):
        after = i + 1 - n  # as a negative index it closes the polygon
        square = (vertices[after, 0] - vertices[i, 0]) ** 2 + (vertices[after, 1] - vertices[i, 1]) ** 2
        along[i + 1] = along[i] + np.sqrt(square)
    for point in range(count):
        wanted = point * along[n] / count
        while edge < n - 1 and along[edge + 1] <= wanted:
            edge += 1
        share = (wanted - along[edge]) / (along[edge + 1] - along[edge])
        for axis in range(2):
            points[point, axis] = vertices[edge, axis] + share * (vertices[edge + 1 - n, axis] - vertices[edge, axis])
    return points


@kernel
def relax(vertices: Array, rates: Array) -> Array:
    """For each of the `rates`, move every vertex by that share of the way to its two neighbours' mean."""
    size = vertices.size
    now, then = np.empty(size + 4), np.empty(size + 4)  # x and y in turn, with one more vertex at each end
    for i in range(len(vertices)):
        now[2 * i + 2], now[2 * i + 3] = vertices[i, 0], vertices[i, 1]
    for rate in rates:
        now[0], now[1], now[size + 2], now[size + 3] = now[size], now[size + 1], now[2], now[3]
        for i in range(size):
            then[i + 2] = (1 - rate) * now[i + 2] + rate / 2 * (now[i] + now[i + 4])
        now, then = then, now
    return now[2 : size + 2].reshape(-1, 2)


@kernel
def trace(inside: Array) -> tuple[Array, int, int]:
    """The outer contour of a mask's largest piece, as (row, column); that piece's pixels; and those of all pieces.

    Pixels that share a side are one piece. The contour is that of marching squares once holes are filled.
    """
    rows, width = inside.shape[0], inside.shape[1] + 2
    piece, total = np.zeros((rows + 2) * width, np.int32), 0
    for row in range(rows):
        for column in range(width - 2):
            piece[(row + 1) * width + column + 1] = -np.int32(inside[row, column])
            total += inside[row, column]
    towards = (-1, -width, 1, width)  # each is a right turn from the one before
    queue, largest, last = np.empty(total, np.int32), 0, 0
    for seed in range(len(piece)):
        if piece[seed] < 0:
            queue[0], piece[seed], done, size, end = seed, seed, 0, 1, seed
            while done < size:
                pixel, done = queue[done], done + 1
                end = max(end, pixel)
                for beside in (pixel - 1, pixel - width, pixel + 1, pixel + width):
                    if piece[beside] < 0:
                        queue[size], piece[beside], size = beside, seed, size + 1
            if size > largest:
                largest, last = size, end

    # Walk along the pixels' sides with the piece on the right, from the lower side of its last pixel.
    contour, pixel, heading, n = np.empty((2 * largest + 2, 2)), last, 0, 0
    while largest and (n == 0 or pixel != last or heading != 0):
        outside, ahead = pixel + towards[(heading + 3) % 4], towards[heading]
        contour[n, 0] = (pixel // width + outside // width) / 2 - 1
        contour[n, 1] = (pixel % width + outside % width) / 2 - 1
        if piece[outside + ahead] == piece[last]:
            pixel, heading = outside + ahead, (heading + 3) % 4
        elif piece[pixel + ahead] == piece[last]:
            pixel += ahead
        else:
            heading = (heading + 1) % 4
        n += 1
    return contour[:n], largest, total
