"""T cells with shapes, drawn from the linear model printed in Low's Appendix A."""

from dataclasses import dataclass, replace

import numpy as np

from ..data import AXES, Array, Tracks
from ..kinematics import BodyMotion, lab_motion
from ..models.linear import LinearLangevin
from ..options import Settings, option
from .output import check_size, simulated

FRAME_INTERVAL = 4.17  # s
MOST_POINTS = 5_000_000
FIELD = 150.0  # µm, the side of the cube in which cells start
UROPOD_DISTANCE = 1.6  # in radii


def _model(A_x: list[list[float]], A_v: list[list[float]], D: list[list[float]], is_complex: bool) -> LinearLangevin:
    noise = np.zeros((len(D), len(D)))
    return LinearLangevin(A_x=np.array(A_x), A_v=np.array(A_v), D=np.array(D), noise=noise, is_complex=is_complex)


# In frames and µm. The variables are s20, s30, v0; s21, s31, th, v1; and s22, s32.
APPENDIX_A = {
    0: _model(
        [[-0.021, 0.020], [-0.021, -0.054], [0.36, -0.20]],
        [[-0.51, 0.27, -0.0095], [-0.05, -0.63, -0.0061], [0.77, -4.8, -0.54]],
        [[8.7e-5, -1.8e-5, -1.3e-4], [-1.8e-5, 7.2e-5, 4.3e-4], [-1.3e-4, 4.3e-4, 0.025]],
        is_complex=False,
    ),
    1: _model(
        [[-0.070, 0.105], [0.039, -0.143], [0.18, -0.28], [1.13, -0.97]],
        [[-1.33, 0.85, -0.0019, 0.04], [0.71, -1.19, -0.048, -0.033], [1.7, -1.6, -0.81, -0.034], [14, -11, 1.4, -1.3]],
        [
            [3.9e-4, -2.8e-4, -6.6e-4, -4.2e-3],
            [-2.8e-4, 3.9e-4, 7.0e-4, 4.2e-3],
            [-6.6e-4, 7.0e-4, 2.0e-3, 9.7e-3],
            [-4.2e-3, 4.2e-3, 9.7e-3, 0.104],
        ],
        is_complex=True,
    ),
    2: _model(
        [[-0.029, 0.030], [0.006, -0.062]],
        [[-0.67, 0.24], [-0.01, -0.50]],
        [[5.8e-5, 2.2e-5], [2.2e-5, 5.5e-5]],
        is_complex=True,
    ),
}
# Table 1's means of s20, s30, v0 and s00, and about the spread between cells that Table 5 implies.
MEANS = np.array([0.16, -0.12, 0.28, np.log(9.2)])
SPREADS = np.array([0.09, 0.04, 0.11, 0.07])


@dataclass(frozen=True, kw_only=True)
class TCellSimulation(Settings):
    cells: int = option(10, "Cells", "Number of cells, each in a movie of its own.", low=1)
    frames: int = option(216, "Frames", "Length of each movie, in frames of 4.17 s.", low=2)
    variability: float = option(
        1.0, "Variability", "Spread of the cells' mean shape, size and speed; 1 is as in the paper.", low=0, high=3
    )
    gaps: float = option(0.0, "Gaps", "Chance that a point inside a track is missing.", low=0, high=0.9)
    seed: int = option(0, "Seed", "Seed of every random draw.", low=0, high=2**32 - 1)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_size(MOST_POINTS, cells=self.cells, frames=self.frames)


def simulate_tcells(options: TCellSimulation = TCellSimulation()) -> Tracks:
    """Simulate T cells in 3-D with centroid, uropod, area and shape variables, and no measurement error.

    Sectors 0, 1 and 2 follow `APPENDIX_A` exactly. The paper gives no dynamics for size and s33: here they are
    independent of the rest, with Table 1's variances and a correlation time of about a minute.
    """
    rng = np.random.default_rng(options.seed)
    cells, frames = options.cells, options.frames
    frame, starts = np.tile(np.arange(frames), cells), np.arange(cells + 1) * frames
    models = (*APPENDIX_A.values(), _uncoupled(1.1e-3, is_complex=False), _uncoupled(8e-4, is_complex=True))
    even, tilted, flat, size, threefold = (np.dstack(model.simulate(frame, starts, rng))[0] for model in models)
    means = np.repeat(MEANS + options.variability * SPREADS * rng.standard_normal((cells, 4)), frames, axis=0)
    even, radius = even + means[:, :3], np.exp(size[:, 0] + means[:, 3])

    paths = []
    for start in starts[:-1]:
        steps = slice(start, start + frames - 1)
        motion = BodyMotion(v0=even[steps, 2], v1=tilted[steps, 3], th=tilted[steps, 2])
        distance = UROPOD_DISTANCE * radius[start : start + frames]
        paths.append(lab_motion(motion, rng.uniform(0, FIELD, 3), _random_frame(rng), distance))
    centroid, uropod, xaxis = np.concatenate(paths, axis=1)

    columns = {f"uropod_{axis}": values for axis, values in zip(AXES, uropod.T, strict=True)}
    columns |= {"area": 4 * np.pi * radius**2, "s2_0": even[:, 0], "s3_0": even[:, 1]}
    shapes = np.column_stack([tilted[:, :2], flat, threefold])
    for name, values in zip(("s2_1", "s3_1", "s2_2", "s3_2", "s3_3"), shapes.T, strict=True):
        columns |= {f"{name}_re": values.real, f"{name}_im": values.imag}
    columns |= {f"xaxis_{axis}": values for axis, values in zip(AXES, xaxis.T, strict=True)}
    names = np.array([f"cell {number + 1}" for number in range(cells)])
    tracks = replace(simulated(centroid, frame, starts, FRAME_INTERVAL, names, names), columns=columns)
    return tracks.take_rows((rng.random(len(frame)) >= options.gaps) | (frame == 0) | (frame == frames - 1))


def _uncoupled(variance: float, is_complex: bool) -> LinearLangevin:
    slow, fast = 0.07, 0.5
    return _model([[-slow * fast]], [[-(slow + fast)]], [[variance * slow * fast * (slow + fast)]], is_complex)


def _random_frame(rng: np.random.Generator) -> Array:
    z, other = rng.standard_normal((2, 3))
    x = np.cross(z, other)
    axes = np.array([x, np.cross(z, x), z])
    return axes / np.linalg.norm(axes, axis=1, keepdims=True)
