"""On celltrackR's T cells: what its vignette prints, and what its functions gave in R 4.2."""

import numpy as np
import pandas as pd
import pytest

import amoeboid
from amoeboid.analysis.data import Tracks
from amoeboid.analysis.kinds.still import delta_bic
from amoeboid.analysis.kinematics import track_curves

# The T cells that celltrackR's vignette "Track Analysis Methods" draws at random; of 5828, the part after its gap.
VIGNETTE_SAMPLE = """25 5828 8793 6782 41 6403 8076 7636 9574 8529 8755 6375 7071 104 27 24 5695 7093 5945 62 30 50 6761
37 9136 20 43 7832 6425 126 246 106 7581 31 9334 226 66 11 39 7181 7816 6276 9499 9270 8847 8198 9264 7603 9014 96"""


@pytest.fixture(scope="module")
def lymph_node(reference_data):
    path = reference_data / "trackers" / "celltrackr" / "t-cells.txt"
    table = pd.read_csv(path, sep=" ", names=["cell", "t", "x", "y", "z"])
    return table.assign(frame=table["t"] // 24).drop(columns="t")


@pytest.fixture(scope="module")
def unbroken(lymph_node):
    """The tracks in xy that have no gap, which celltrackR would count as a step."""
    return lymph_node.drop(columns="z").groupby("cell").filter(lambda track: track["frame"].diff().max() == 1)


def tables(analysis, table):
    return amoeboid.run(analysis, Tracks.from_table(table, frame_interval=24)).tables


def test_speed_is_what_celltrackr_prints(lymph_node):
    track = lymph_node[lymph_node["cell"] == 6782].drop(columns="z")
    printed = [0.5691371, 0.5598416, 0.4303781, 0.3544625, 0.3060988, 0.2730659, 0.2824031]
    found = [tables("measures", track[:n])["tracks"]["speed"].item() for n in range(2, 9)]
    np.testing.assert_allclose(found, printed, atol=5e-8, rtol=0)


def test_msd_is_what_celltrackr_prints(lymph_node):
    sample = lymph_node[lymph_node["cell"].astype(str).isin(VIGNETTE_SAMPLE.split())]
    sample = sample.query("cell != 5828 or frame >= 18").drop(columns="z")
    msd = track_curves(Tracks.from_table(sample), 5)[0].grouped(np.zeros(50, int)).means[0, 1:]
    assert msd[0] == pytest.approx(19.26447, abs=5e-6)
    np.testing.assert_allclose(msd, [19.3, 41.5, 67.9, 97.1, 128.3], atol=0.05, rtol=0)


@pytest.mark.filterwarnings("ignore")
def test_each_tracks_msd_is_trackpys(lymph_node):
    trackpy = pytest.importorskip("trackpy")
    table = lymph_node[lymph_node["cell"].isin([1, 8, 210, 5828])]  # the last two have a gap
    theirs = trackpy.imsd(table.rename(columns={"cell": "particle"}), 1, 1, 10, pos_columns=list("xyz"))
    np.testing.assert_allclose(
        track_curves(Tracks.from_table(table), 10)[0].means[:, 1:], theirs.to_numpy().T, rtol=1e-6
    )


def test_track_measures_are_celltrackrs(unbroken):
    found = tables("measures", unbroken)
    tracks = found["tracks"][["speed", "displacement", "straightness", "turning_angle"]]
    assert len(tracks) == 252
    np.testing.assert_allclose(tracks.mean(), [0.124017890276, 19.03899214249, 0.419965375672, 71.7567274717], 1e-9)
    np.testing.assert_allclose(tracks.std(), [0.0647188475926, 15.7938430321, 0.257971249508, 29.0516187896], 1e-9)
    cosines = found["direction_autocorrelation"].set_index("lag")["autocorrelation"]
    np.testing.assert_allclose(cosines[[1, 2, 5]], [0.2239857318866, 0.1957258468119, 0.0791294872383], 1e-9)


def test_the_msd_of_all_tracks_is_celltrackrs(unbroken):
    msd = tables("motion", unbroken)["msd"].set_index("lag")["msd"]
    np.testing.assert_allclose(msd[[1, 5, 20]], [15.0276796476, 106.4699550144, 437.2371268205], 1e-10)


def test_hotellings_test_is_celltrackrs_when_each_step_is_a_track(unbroken):
    steps = unbroken.groupby("cell")[["x", "y"]].diff().dropna().reset_index(drop=True)
    apart = pd.concat([(0 * steps).assign(frame=0), steps.assign(frame=1)]).rename_axis("cell").reset_index()
    found = tables("direction", apart)["classic_tests"].set_index("test").loc["Hotelling"]
    np.testing.assert_allclose([found["value"], found["p"]], [10.1904737081, 0.00616582372739], 1e-9)


def test_delta_bic_is_that_of_celltrackrs_guide_to_quality_control(lymph_node):
    found = delta_bic(Tracks.from_table(lymph_node), 7**0.5)
    assert (sum(found < 6), found.mean()) == (55, pytest.approx(220.707664343, rel=1e-9))
