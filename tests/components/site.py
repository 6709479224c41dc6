"""A server in this process, with clients that call its routes and callbacks as a browser would."""

import json
import os
import time
from dataclasses import replace

import amoeboid
from amoeboid.components.shell import create_app
from amoeboid.views.spreadsheets import csv_bytes
from amoeboid.workspace.configuration import Configuration
from amoeboid.workspace.home import Workspace
from amoeboid.workspace.tasks import confirm_reading, reading_spec

PASSWORD = "a long password"
SECRET = "unpublished"


class Site:
    def __init__(self, home, **configuration):
        self.workspace = Workspace(home, Configuration(token="the-token", **configuration))
        self.app = create_app(self.workspace)
        self.server = self.app.server

    def visitor(self):
        return self.server.test_client()

    def user(self, name):
        account = self.workspace.accounts.add(name, PASSWORD)
        client = self.visitor()
        assert client.post("/login", data={"username": name, "password": PASSWORD}).status_code == 302
        return client, account.id

    def finish(self, job):
        deadline = time.monotonic() + 240
        while job.status().pending and time.monotonic() < deadline:
            time.sleep(0.02)
        return job.status()

    def upload(self, client, user):
        """A dataset whose name, file, movie and cells all hold SECRET."""
        tracks = amoeboid.simulate("tcells", cells=3, frames=20)
        tracks = replace(tracks, cells=tracks.cells.assign(movie=SECRET, cell=[SECRET, f"{SECRET}-2", f"{SECRET}-3"]))
        dataset_id = client.post(f"/upload?name={SECRET}").json["id"]
        assert client.put(f"/upload/{dataset_id}?name={SECRET}.csv", data=csv_bytes(tracks.to_table())).json
        dataset = self.workspace.dataset(dataset_id, user)
        job = self.workspace.submit(dataset, reading_spec(dataset, dataset.record), user)
        assert self.finish(job).state == "done"
        confirm_reading(dataset, job.id)
        return dataset


def submit_endless(workspace, dataset, user, name="endless"):
    """A job that never ends and takes no CPU: its tracks are a pipe that nobody writes to."""
    if not (pipe := dataset.folder / f"tracks-{name}.zip").exists():
        os.mkfifo(pipe)
    return workspace.submit(dataset, {"task": "preview cleaning", "tracks": name, "cleaning": {}}, user)


def controls(group, values):
    """A form's values, as Dash lists them."""
    return [{"id": {group: name}, "value": value} for name, value in values.items()]


def call(client, output, callback, value_of, member, trigger):
    """Post one callback. `value_of(id, property)` fills its arguments, and `member` completes pattern ids."""

    def argument(dependency):
        identity = dependency["id"]
        if not identity.startswith("{"):
            return {**dependency, "value": value_of(identity, dependency["property"])}
        pattern = json.loads(identity)
        concrete = {key: member if isinstance(part, list) else part for key, part in pattern.items()}
        one = {"id": concrete, "property": dependency["property"], "value": value_of(identity, dependency["property"])}
        return one if concrete == pattern else [one] if member else []

    def target(text):
        identity, _, name = text.rpartition(".")
        return argument({"id": identity, "property": name})

    inputs = [argument(dependency) for dependency in callback["inputs"]]
    body = {"output": output, "inputs": inputs, "state": [argument(dependency) for dependency in callback["state"]]}
    if "." in output:
        body["outputs"] = [target(text) for text in output[2:-2].split("...")] if output[:2] == ".." else target(output)
    changed = inputs[trigger] if isinstance(inputs[trigger], list) else [inputs[trigger]]
    names = [
        c["id"] if isinstance(c["id"], str) else json.dumps(c["id"], sort_keys=True, separators=",:") for c in changed
    ]
    body["changedPropIds"] = [f"{name}.{control['property']}" for name, control in zip(names, changed, strict=True)]
    return client.post("/_dash-update-component", json=body)
