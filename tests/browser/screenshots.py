"""Takes the pictures in docs/images: `python -m tests.browser.screenshots`."""

import io
import tempfile
from pathlib import Path

from PIL import Image

import amoeboid
from amoeboid.views.spreadsheets import csv_bytes
from tests.browser.driver import CHECKOUT, new_visitor, running_browser, running_server

PICTURES = {
    "overview": "overview?demo=experiment",
    "compare": "compare?demo=experiment",
    "direction": "direction?demo=chemotaxis",
    "kinds": "populations?demo=stop-and-go",
    "contacts": "contacts?demo=tumour",
    "shapes": "shape?demo=surfaces",
}


def main():
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        running_server(Path(scratch, "home")) as link,
        running_browser() as browser,
    ):
        visitor = new_visitor(browser, link)
        visitor.page.set_viewport_size({"width": 1280, "height": 900})

        def take(name):
            picture = Image.open(io.BytesIO(visitor.page.screenshot())).convert("RGB")
            small = picture.quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=1, dither=Image.Dither.NONE)
            small.save(CHECKOUT / "docs" / "images" / f"{name}.png", optimize=True)

        for name, address in PICTURES.items():
            visitor.open(address)
            take(name)
        table = Path(scratch, "experiment.csv")
        table.write_bytes(csv_bytes(amoeboid.simulate("experiment").to_table()))
        visitor.upload(table)
        take("preview")


if __name__ == "__main__":
    main()
