"""Draw the pictures on the demos' cards from the demos themselves: python -m tests.browser.demo_pictures [NAME...]"""

import sys

import numpy as np

from amoeboid.analysis.surfaces import likeness, template
from amoeboid.demos import DEMOS, demo_tracks
from amoeboid.location import ROOT
from amoeboid.views.drawing.theme import PALETTE

WIDTH, HEIGHT = 480, 220
FROM_ORIGIN = ("chemotaxis", "experiment")


def paths(name):
    """(points, colour, closed) of a few tracks. Each condition is drawn about a point of its own."""
    tracks = demo_tracks(name)
    condition = np.unique(tracks.cells["condition"], return_inverse=True)[1]
    xy = np.split(tracks.position[:, :2], tracks.starts[1:-1])
    if name == "surfaces":
        yield from silhouettes(tracks)
    elif name == "tumour":
        cells = tracks.cells.assign(xy=xy).query("movie == '1'")
        yield from ((own[::2], 0, False) for own in cells["xy"] if np.abs(own - 220).max() < 190)
        ring = 12 * np.exp(2j * np.pi * np.arange(16) / 16)
        yield cells["xy"][cells["type"] == "tumour"].iloc[0][-1] + np.column_stack([ring.real, ring.imag]), 1, True
    elif name == "aligning":
        yield from ((own[len(own) // 2 :][:8], 0, False) for own in xy[:300])
    else:
        reach = np.quantile([np.abs(own - own[0]).max() for own in xy], 0.9)
        for cell in np.unique(np.linspace(0, len(xy) - 1, 48).astype(int)):
            own = xy[cell][:: 1 + len(xy[cell]) // 60]
            start = own[0] - [1.5 * reach * condition[cell], 0] if name in FROM_ORIGIN else 0
            yield own - start, condition[cell] if name in FROM_ORIGIN else cell % 3, False


def silhouettes(tracks):
    """Of one cell at five times, side by side."""
    previews = likeness(tracks.take_cells(np.arange(len(tracks.cells)) == 0)).previews
    for place, preview in enumerate(previews[:: len(previews) // 5][:5]):
        points = (template(3, 700).basis @ preview)[:, :2]
        points -= points.mean(axis=0)
        sector = (np.angle(points @ [1, 1j]) / (2 * np.pi) * 30).round() % 30
        rim = [max(points[sector == own], key=np.linalg.norm) for own in np.unique(sector)]
        yield np.array(rim) + np.array([2.8 * place, 0]), 0, True


def picture(name):
    drawn = list(paths(name))
    low, high = np.quantile(np.concatenate([points for points, _, _ in drawn]), [0.01, 0.99], axis=0)
    scale = (max if name in ("aligning", "tumour") else min)(np.array([WIDTH, HEIGHT]) / (high - low)) * 0.95
    shapes = []
    for points, colour, closed in drawn:
        pixels = ((points - (low + high) / 2) * [scale, -scale] + [WIDTH / 2, HEIGHT / 2]).round().astype(int)
        fill = f' fill="{PALETTE[colour]}" fill-opacity=".25"' * closed
        outline = " ".join(f"{x},{y}" for x, y in pixels) + "z" * closed
        shapes.append(f'<path stroke="{PALETTE[colour]}"{fill} d="M{outline}"/>')
    frame = f'xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}"'
    return f'<svg {frame} fill="none" stroke-width="2" stroke-linejoin="round" opacity=".8">{"".join(shapes)}</svg>\n'


if __name__ == "__main__":
    for name in sys.argv[1:] or DEMOS:
        (ROOT / "assets" / f"demo-{name}.svg").write_text(picture(name))
