import io
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pandas as pd
import tifffile

PICTURE = "document.getElementById('viewer-canvas').toDataURL()"
GREY_AT = "([x, y]) => document.getElementById('viewer-canvas').getContext('2d').getImageData(x, y, 1, 1).data[0]"


def query(visitor):
    visitor.settle()
    return dict(parse_qsl(urlsplit(visitor.page.url).query))


def test_a_click_on_a_map_opens_its_cell_at_its_frame(visitor):
    page = visitor.page
    assert visitor.open("tsne?demo=chemotaxis&max_points=100&maps=1&simulations=79") == "done"
    page.locator("#section-maps .point").first.hover(force=True)
    frame = page.locator("#section-maps .hovertext").text_content().rpartition("frame ")[2]
    page.locator("#section-maps .point").first.click(force=True)
    page.wait_for_selector(f"#viewer-time:has-text('frame {frame},')")
    assert page.inner_text("#viewer-series h2").startswith(f"Cell {query(visitor)['cell']} ")


def test_a_movie_is_watched_over_its_images_picked_from_and_exported(visitor, tmp_path):
    page, name = visitor.page, "<img src=x>"
    places = {name: (50, 50), "left": (10, 10), "right": (90, 90)}
    rows = [(cell, frame, x + frame / 10, y) for cell, (x, y) in places.items() for frame in range(6)]
    pd.DataFrame(rows, columns=["cell", "frame", "x", "y"]).assign(length_unit="µm").to_csv(
        tmp_path / "a.csv", index=False
    )
    tifffile.imwrite(tmp_path / "a.tif", np.repeat(np.arange(6, dtype=np.uint8), 51**2).reshape(6, 51, 51))
    visitor.upload(tmp_path / "a.csv")
    visitor.confirm()
    assert visitor.go("Viewer") == "done"
    with page.expect_file_chooser() as chooser:
        page.get_by_text("Attach images").click()
    chooser.value.set_files(tmp_path / "a.tif")
    page.wait_for_selector("text=Nothing says how large a pixel is in µm")
    visitor.fill("pixel_size", "2")

    page.click("#viewer-canvas")
    page.wait_for_selector(f"#viewer-series h2:has-text('Cell {name}')")
    for _ in range(3):
        page.keyboard.press("ArrowLeft")
    page.keyboard.press("+")
    assert (query(visitor)["frame"], query(visitor)["cell"]) == ("2", name)
    assert abs(page.evaluate(GREY_AT, [300, 300]) - 255 * 2 / 5) < 3
    before = page.evaluate(PICTURE)
    page.reload()
    visitor.settle()
    assert page.evaluate(PICTURE) == before

    page.click("#viewer-play")
    page.wait_for_selector("#viewer-time:text-is('frame 5')")
    movie = visitor.download(page.get_by_text("Export movie"))
    assert movie[4:8] == b"ftyp" and int.from_bytes(movie[movie.rindex(b"stsz") + 12 :][:4]) == 6

    page.get_by_text("Fit", exact=True).click()
    page.get_by_text("Lasso").click()
    box = page.locator("#viewer-canvas").bounding_box()
    for number, (x, y) in enumerate([(0.1, 0.02), (0.6, 0.02), (0.6, 0.6), (0.1, 0.6)]):
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"])
        if not number:
            page.mouse.down()
    page.mouse.up()
    page.fill("#viewer-group", name)
    visitor.leave_by(page.get_by_text("Add to group"))
    assert page.inner_text("#viewer-message") == f"Saved: 2 cells added to “{name}”."
    assert query(visitor)["colour"] == "group:lasso" and f"lasso: {name}" in page.inner_text("#viewer-series h2")
    assert visitor.leave_by(page.get_by_text("Undo", exact=True)) == "done"
    assert "colour" not in query(visitor) and "lasso" not in page.inner_text("#viewer-series h2")


def test_images_that_end_before_the_shown_frame_are_shown_once_attached(visitor, tmp_path):
    rows = [(cell, frame, 10 * cell + frame, 10 * cell) for cell in (1, 2) for frame in range(6)]
    pd.DataFrame(rows, columns=["cell", "frame", "x", "y"]).assign(length_unit="pixel").to_csv(
        tmp_path / "a.csv", index=False
    )
    tifffile.imwrite(tmp_path / "a.tif", np.repeat(np.arange(2, dtype=np.uint8), 31**2).reshape(2, 31, 31))
    visitor.upload(tmp_path / "a.csv")
    visitor.confirm()
    visitor.go("Viewer")
    assert visitor.page.inner_text("#viewer-time") == "frame 5"
    with visitor.page.expect_file_chooser() as chooser:
        visitor.page.get_by_text("Attach images").click()
    chooser.value.set_files(tmp_path / "a.tif")
    visitor.page.wait_for_selector("#viewer-time:has-text('frame 0')")


def test_a_structure_is_drawn_where_the_cells_are_and_measured(visitor, tmp_path):
    page = visitor.page
    rows = [(cell, frame, 20 * cell + frame, 50 * (cell % 2)) for cell in range(6) for frame in range(5)]
    pd.DataFrame(rows, columns=["cell", "frame", "x", "y"]).to_csv(tmp_path / "a.csv", index=False)
    visitor.upload(tmp_path / "a.csv")
    visitor.confirm()
    visitor.go("Viewer")
    page.get_by_text("Draw structure").click()
    page.get_by_role("button", name="Point", exact=True).click()
    page.click("#viewer-canvas")
    page.fill("#viewer-structure", "<i>middle")
    page.get_by_role("button", name="Save", exact=True).click()
    page.wait_for_selector("#notice:has-text('Give the structure a name')")
    page.fill("#viewer-structure", "middle")
    page.keyboard.press("Enter")
    page.wait_for_selector("#viewer-structures:has-text('a point')")
    table = pd.read_csv(
        io.BytesIO(page.request.get(f"{visitor.base}download/{query(visitor)['data']}/tracks.csv").body())
    )
    assert np.abs(table["distance_to_middle"] - np.hypot(table["x"] - 52, table["y"] - 25)).max() < 0.5
    assert visitor.leave_by(page.get_by_text("Against distance")) == "done" and "distance to middle" in visitor.answer
