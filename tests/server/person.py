"""Someone at a browser, as the HTTP requests that the browser would send."""

import time
from functools import cached_property

import requests

import amoeboid
from amoeboid.views.spreadsheets import csv_bytes
from tests.components.site import PASSWORD, call, controls

POLL_SECONDS = 0.15


def tracks_file(**settings):
    return csv_bytes(amoeboid.simulate("persistent", **settings).to_table())


def until_ended(ask, seconds=240):
    """Poll a page until its job has ended, and return the last view."""
    deadline = time.monotonic() + seconds
    while (view := ask())["pending"] and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
    return view


class Person(requests.Session):
    """Makes the account and logs in. An answer of 400 or above raises `requests.HTTPError`."""

    def __init__(self, deployment, name):
        super().__init__()
        self.verify = str(deployment.tls[0]) if deployment.tls else True
        self.trust_env, self.base, self.workspace = False, deployment.url, deployment.workspace
        self.id = deployment.workspace.accounts.add(name, PASSWORD).id
        self.post("/login", data={"username": name, "password": PASSWORD})

    def request(self, method, url, **options):
        response = super().request(method, self.base + url.removeprefix("/"), timeout=240, **options)
        response.raise_for_status()
        return response

    @cached_property
    def _callbacks(self):
        return self.get("/_dash-dependencies").json()

    def _call(self, trigger, values, member=None):
        """Fire the server's callback that has an input whose id contains `trigger`."""
        callback, index = next(
            (callback, index)
            for callback in self._callbacks
            for index, dependency in enumerate(callback["inputs"])
            if trigger in dependency["id"] and not callback["clientside_function"]
        )

        def value_of(identity, _property):
            return values.get(identity, values.get("*") if identity.startswith("{") else None)

        answer = call(self, callback["output"], callback, value_of, member, index)
        answer = answer.json() if answer.content else {}
        if "popup" in answer.get("sideUpdate", {}):  # how a callback reports an error
            raise requests.HTTPError(str(answer["sideUpdate"]["popup"]))
        return answer.get("response")

    def open(self, page, query=""):
        return self._call("visit", {"visit": {"path": f"/{page}", "query": query, "number": 1}})

    def start_upload(self):
        return self.post("/upload", params={"name": "tracks"}).json()["id"]

    def send_file(self, dataset_id, content):
        self.put(f"/upload/{dataset_id}", params={"name": "tracks.csv"}, data=content)

    def import_page(self, dataset_id, press="import-tick"):
        return self._call(press, {"import": dataset_id})["import-view"]["data"]

    def change(self, dataset_id, action, **message):
        if "refused" in (answer := self.post(f"/change/{dataset_id}/{action}", json=message).json()):
            raise requests.HTTPError(answer["refused"])
        return answer

    def confirm(self, dataset_id):
        return self.change(dataset_id, "commit", job=until_ended(lambda: self.import_page(dataset_id))["job"])

    def add_dataset(self, content):
        """Upload, wait for the preview, and confirm."""
        self.send_file(dataset_id := self.start_upload(), content)
        self.confirm(dataset_id)
        return dataset_id

    def board(self, name, dataset_id, press="board-tick", **option):
        """An analysis's page, with at most one option set."""
        member, value = next(iter(option.items()), (None, None))
        values = {"board": {"name": name, "data": dataset_id}, "*": value}
        return self._call(press, values, member)["board-view"]["data"]

    def result(self, name, dataset_id, **option):
        return until_ended(lambda: self.board(name, dataset_id, **option))

    def apply_cleaning(self, dataset_id, **cleaning):
        seen = self.workspace.dataset(dataset_id, self.id).record.head
        self.change(dataset_id, "clean", controls=controls("option", cleaning), seen=seen)

    def delete_dataset(self, dataset_id):
        self.change(dataset_id, "delete")

    def download(self, dataset_id, name, **options):
        return self.get(f"/download/{dataset_id}/{name}", params=options).content
