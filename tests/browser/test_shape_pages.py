import shutil

import numpy as np
import pytest

from amoeboid.analysis.simulate.surfaces import OutlineSimulation, SurfaceSimulation, crawling_cells
from tests.shape_files import write_label_movie, write_meshes

TRACE = "n => { const t = document.querySelector('#shape-view .js-plotly-plot').data[n]; return [t.x, t.y]; }"
BOUNDARY, REAR = 0, 4


def mesh_zip(folder):
    write_meshes(folder / "meshes", crawling_cells(SurfaceSimulation(cells=3, frames=30)))
    return shutil.make_archive(folder / "cells", "zip", folder / "meshes")


def label_movie(folder):
    write_label_movie(folder / "labels.tif", crawling_cells(SurfaceSimulation(cells=3, frames=30)), (0.7, 0.7, 1), 5)
    return folder / "labels.tif"


def mask_movie(folder):
    write_label_movie(folder / "masks.tif", crawling_cells(OutlineSimulation(cells=8, frames=80)), (0.5, 0.5), 5)
    return folder / "masks.tif"


def drawn(visitor, trace):
    return np.transpose(visitor.page.evaluate(TRACE, trace))


@pytest.mark.parametrize("write", [mesh_zip, label_movie, mask_movie])
def test_segmentations_lead_to_covariances_and_tests_with_progress_on_the_way(visitor, tmp_path, write):
    visitor.page.add_init_script(
        "setInterval(() => { window.measuring ||= /Measuring/.test(document.querySelector('.status')?.innerText) }, 20)"
    )
    assert visitor.upload(write(tmp_path)) == "done"
    if write is mesh_zip:  # masks can be done before the page first asks
        assert visitor.page.evaluate("window.measuring")
    visitor.confirm()
    query = visitor.page.url.partition("?")[2]
    for page in ("covariance", "second-order"):
        assert visitor.open(f"{page}?{query}") == "done"
        assert "rear tip, tracked automatically" in visitor.page.inner_text("#page")
    assert "coupling" in visitor.answer


@pytest.mark.parametrize("write", [mesh_zip, mask_movie])
def test_a_cell_plays_and_its_axis_can_be_corrected(visitor, tmp_path, write):
    page = visitor.page
    visitor.upload(write(tmp_path))
    visitor.confirm()
    visitor.go("Shape")
    page.wait_for_selector("#shape-time:has-text('frame 0')")
    first = drawn(visitor, BOUNDARY)
    page.click("#shape-play")
    page.wait_for_function("() => /frame [3-9]/.test(document.getElementById('shape-time').innerText)")
    page.click("#shape-play")
    page.wait_for_timeout(1000)
    assert not np.allclose(first, drawn(visitor, BOUNDARY))

    time, original = page.inner_text("#shape-time"), drawn(visitor, REAR)
    page.locator("#shape-view").scroll_into_view_if_needed()
    box = page.locator("#shape-view").bounding_box()
    for offset in range(0, 160, 15):  # outwards from the middle, until the click lands on the boundary
        page.mouse.move(box["x"] + box["width"] / 2 + offset, box["y"] + box["height"] / 2, steps=2)
        page.wait_for_timeout(400)
        page.mouse.down()
        page.mouse.up()
        page.wait_for_timeout(400)
        if page.is_enabled("#shape-set-rear"):
            break
    clicked = drawn(visitor, REAR)
    assert not np.allclose(clicked, original, atol=0.5)
    for button, rear in (("#shape-set-rear", clicked), ("#shape-undo", original)):
        visitor.leave_by(page.locator(button))
        page.wait_for_selector(f"#shape-time:text-is('{time}')")
        np.testing.assert_allclose(drawn(visitor, REAR), rear, atol=1e-3)
        assert ("corrected by hand" in visitor.answer) == (rear is clicked)
    visitor.leave_by(page.locator("#shape-flip"))
    assert "narrower at the front" in visitor.answer

    sphere = "Math.max(...document.querySelector('#shape-sphere .js-plotly-plot').data[0].x)"
    page.locator(".mode input:not([type=hidden])").first.fill("-0.2")
    page.keyboard.press("Enter")
    page.wait_for_function(f"() => {sphere} < 1")


def test_the_page_says_that_nuclei_have_no_axis(visitor, reference_data):
    visitor.upload(reference_data / "trackers" / "ctc" / "Fluo-N2DL-HeLa_01_RES.zip")
    visitor.confirm()
    assert visitor.go("Shape") == "done"
    assert "without a polarity axis" in visitor.answer
    visitor.page.wait_for_selector("#shape-time:has-text('frame')")
    assert not visitor.page.is_visible("#shape-flip")
