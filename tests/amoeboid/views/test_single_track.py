import numpy as np

from amoeboid.analysis.simulate.tcells import TCellSimulation, simulate_tcells
from amoeboid.views.single_track import track_figure


def test_the_clicked_frame_is_marked_on_its_own_cell_also_after_a_gap():
    tracks = simulate_tcells(TCellSimulation(cells=3, frames=20))
    tracks = tracks.take_rows(tracks.frame != 4)
    mark = track_figure(tracks, 1, 9).panels[0].layers[-1]
    (wanted,) = tracks.position[(tracks.cell_index == 1) & (tracks.frame == 9)]
    assert mark.name == "Frame 9"
    assert np.concatenate([mark.x, mark.y, mark.z]).tolist() == wanted.tolist()
    assert [len(track_figure(tracks, 1, frame).panels[0].layers) for frame in (9, 4, None)] == [3, 2, 2]
