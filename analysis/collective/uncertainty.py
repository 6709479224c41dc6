"""The positional uncertainty σ from an image of one cell (Agliari et al., section S5 and Fig. S11)."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .. import Array, InputError

LONGEST_SIDE = 256
RESAMPLES = 400


@dataclass(frozen=True, eq=False)
class PositionalUncertainty:
    """`sigma` and the resampled `centres` (resamples, 2) are in the unit of the pixel size, from the image's corner.

    `image` is the original, and `resampled` one draw at twice its resolution.
    """

    sigma: float
    centres: Array
    image: Array
    resampled: Array


def sigma_from_image(path: str | Path, pixel_size: float, seed: int = 0) -> PositionalUncertainty:
    """Estimate how far the finite pixel size leaves a cell's centre uncertain.

    Each pixel of intensity I is split into four, which share 4 I counts at random; σ is the standard deviation of
    the intensity-weighted centre along one axis. It tends to pixel_size / (8 √ΣI), so it depends on the unit of
    intensity, and it holds no error of segmentation or tracking: it is a floor.

    Parameters
    ----------
    path : a PNG, TIFF or JPEG of one cell, at most 256 pixels a side, bright on dark. Colour is turned to grey.
    pixel_size : the side of a pixel, in the tracks' unit of length.
    """
    if not 0 < pixel_size < np.inf:
        raise InputError(f"The image's pixel size must be a positive number, not {pixel_size!r}.")
    image, rng = _read_counts(Path(path)), np.random.default_rng(seed)
    height, width = image.shape
    x, y = ((np.arange(2 * side) + 0.5) * pixel_size / 2 for side in (width, height))
    centres = np.empty((RESAMPLES, 2))
    for centre in centres:
        quarters = rng.multinomial(4 * image, [0.25] * 4).reshape(height, width, 2, 2)
        resampled = quarters.transpose(0, 2, 1, 3).reshape(2 * height, 2 * width)
        centre[:] = np.array([resampled.sum(axis=0) @ x, resampled.sum(axis=1) @ y]) / resampled.sum()
    return PositionalUncertainty(float(np.sqrt(centres.var(axis=0, ddof=1).mean())), centres, image, resampled)


def _read_counts(path: Path) -> Array:
    from PIL import Image

    try:
        with Image.open(path, formats=("PNG", "TIFF", "JPEG")) as picture:
            if max(picture.size) > LONGEST_SIDE or getattr(picture, "n_frames", 1) > 1:
                raise InputError(
                    f"{path.name}: crop it to one plane of one cell, at most {LONGEST_SIDE} pixels a side."
                )
            values = np.asarray(picture if picture.mode[0] in "IF" else picture.convert("L"), float)
    except (OSError, Image.DecompressionBombError) as error:
        raise InputError(f"{path.name} cannot be read as a PNG, TIFF or JPEG image of one cell.") from error
    if not (values.min() >= 0 and 1 < values.max() < 2**32):
        raise InputError(f"{path.name}: intensities must be counts from 0 upwards, with some above 1.")
    return np.rint(values).astype(np.int64)
