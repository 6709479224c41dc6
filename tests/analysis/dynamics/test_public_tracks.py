"""Public tracker exports, against values from a separate maximum-likelihood fit. Times are in frames."""

import numpy as np
import pytest

from amoeboid.analysis.couplings.second_order.lab_frame import second_order_of_tracks
from amoeboid.analysis.dynamics.langevin.analysis import langevin
from amoeboid.analysis.quality import Diagnosis, diagnose
from amoeboid.analysis.readers.surveying import read


def public(reference_data, pattern):
    (path,) = (reference_data / "trackers").glob(pattern)
    return read(path)


@pytest.mark.parametrize(
    ("pattern", "one_time_fit", "model", "status", "time_or_bound", "diffusion_5"),
    [
        ("celltrackr/t-cells.txt", (2.117, 9.40, 1.404), "one", "ok", 2.12, 8.69),
        ("celltrackr/BCells*", (2.071, 4.04, 0.468), "two", "ok", 6.22, 4.42),
        ("celltrackr/Neutrophils*", (1.291, 11.04, 1.982), "two", "unresolved", 7.7, 12.2),
        ("generic/epi500*", (2.795, 1.65, 1.946), "two", "unresolved", 20, 1.39),
    ],
)
def test_fits_of_real_cells(
    reference_data, monkeypatch, pattern, one_time_fit, model, status, time_or_bound, diffusion_5
):
    # The separate fit used every point, also the stray ones of epi500, whose leaps stop at its search radius.
    monkeypatch.setattr("amoeboid.analysis.quality.diagnosis.SPOILS", {})
    monkeypatch.setattr(Diagnosis, "stray", property(lambda self: np.zeros(len(self.tracks.frame), bool)))
    findings = langevin(public(reference_data, pattern)).by_condition[""]
    frame, tables = findings.units.per_frame, findings.tables
    one, longest = tables["models"].query("m == 1 and model == 'one'").iloc[0], tables["times"].iloc[0]
    assert (one["longest_time"] / frame, one["diffusion"] * frame, one["noise"]) == pytest.approx(
        one_time_fit, rel=0.01
    )
    assert (longest["model"], longest["status"]) == (model, status)
    column, tolerance = ("time", 0.03) if status == "ok" else ("low", 0.15)
    assert longest[column] / frame == pytest.approx(time_or_bound, rel=tolerance)
    short = tables["walk"].query("m == 1 and quantity == 'diffusion_5'")["estimate"].item()
    assert short * frame == pytest.approx(diffusion_5, rel=0.03)


def test_stray_points_are_kept_out_of_the_noise(reference_data):
    tracks = public(reference_data, "generic/epi500*")
    assert diagnose(tracks).found("stray points")
    assert langevin(tracks).tables["models"].query("model == 'one'")["noise"].item() < 0.75 * 1.946


def test_an_electric_field_makes_cells_drift_and_a_shaking_stage_does_not(reference_data):
    movies = [public(reference_data, f"trackmate_csv_v7/*_{volts}Vcm_*") for volts in (0, 3)]
    without, within = (second_order_of_tracks(own).tables["tests"].set_index("quantity").loc["drift"] for own in movies)
    along_x = within["estimate"] * np.cos(np.radians(within["angle"])) * movies[1].units.per_frame
    assert without["p"] > 0.05
    assert within["p"] < 1e-10 and along_x == pytest.approx(1.57, abs=0.01)
