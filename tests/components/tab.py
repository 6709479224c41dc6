"""A browser tab, as the requests that assets/upload.js and assets/changes.js send. Jobs run within the test."""

import copy
import json
import secrets

import numpy as np
import pandas as pd

from amoeboid.workspace.child import run
from amoeboid.workspace.dataset import Dataset
from amoeboid.workspace.tasks import stored_survey
from tests.components.site import call, controls


def walks(seed, cells=4, frames=6):
    """Random walks in whole pixels, the later ones faster."""
    steps = np.random.default_rng(seed).integers(-2, 3, (cells, frames, 2)) * np.arange(1, cells + 1)[:, None, None]
    cell, frame = np.indices((cells, frames)).reshape(2, -1)
    x, y = (100 + steps.cumsum(axis=1)).reshape(-1, 2).T
    return pd.DataFrame({"cell": cell, "frame": frame, "x": x, "y": y})


def walks_file(seed, **size):
    return walks(seed, **size).to_csv(index=False).encode()


def as_a_browser_writes(value):
    """JavaScript has one kind of number."""
    return json.loads(json.dumps(value), parse_float=lambda text: int(x) if (x := float(text)).is_integer() else x)


class Tab:
    """It knows the dataset as it was at its last `load`, and nothing of what has happened since."""

    def __init__(self, site, client, dataset_id=""):
        self.client, self.site = client, site
        self.id = dataset_id or client.post("/upload?name=Cells").json["id"]
        self.dataset = Dataset(site.workspace.home / "datasets" / self.id)
        self.load()

    def load(self):
        self.record = record = self.dataset.record
        self.options, self.design = (record.next_reading.get(name, {}) for name in ("options", "design"))
        return self

    def send(self, action, **message):
        return self.client.post(f"/change/{self.id}/{action}", json=as_a_browser_writes(message)).json

    def drop(self, files, arriving=None):
        """Of the files, only the first `arriving` get through."""
        drop = secrets.token_hex(8)
        for name, content in list(files.items())[:arriving]:
            self.client.put(f"/upload/{self.id}", query_string={"name": name, "drop": drop}, data=content)
        return self.client.post(f"/upload/{self.id}", query_string={"drop": drop, "files": len(files)})

    def edit(self, design=None, **options):
        before, rows = {"options": self.options, "design": self.design}, copy.deepcopy(self.design)
        for name, row in (design or {}).items():
            rows[name] = rows.get(name, {}) | row
        answer = self.send("edit", base=before, form=self._form(self.options | options, rows))
        if "refused" not in answer:
            self.options, self.design = (answer["base"].get(name, {}) for name in ("options", "design"))
        return answer

    def preview(self):
        """What the reading job found, once it has run."""
        output = "import-view.data"
        ask = (self.client, output, self.site.app.callback_map[output], lambda *_: self.id, None, 0)
        self.job = call(*ask).json["response"]["import-view"]["data"]["job"]
        job = next(job for job in self.dataset.jobs() if job.id == self.job)
        if claimed := job.claim():
            run(claimed)
        self.view = call(*ask).json["response"]["import-view"]["data"]
        assert self.view["state"] == "done", job.status()
        return stored_survey(job)

    def commit(self):
        self.preview()
        assert "next" in (answer := self.send("commit", job=self.job)), answer
        return self.load()

    def clean(self, **changes):
        form = controls("option", {**self.record.revision.cleaning, **changes})
        return self.send("clean", controls=form, seen=self.record.head)

    def undo(self):
        return self.send("go-back", to=self.record.versions[self.record.head].parent, seen=self.record.head)

    @property
    def cells(self):
        """The (movie, cell) that analyses see."""
        return list(self.dataset.tracks().cells[["movie", "cell"]].itertuples(index=False, name=None))

    @staticmethod
    def _form(options, design):
        return {"controls": controls("reading", options), "roles": [], "sides": [], "design": design}
