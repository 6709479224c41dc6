"""Two users with two tabs each do things at random, over a connection that drops and repeats requests.

`Expected` is what the server has acknowledged, kept without any of its code. After every step the stored files, the
draft, the downloaded tracks and everyone's access must agree with it.
"""

import contextlib
import copy
import io
import random
from collections import Counter
from dataclasses import dataclass, field

import pandas as pd
import pytest

from tests.components.site import Site
from tests.components.tab import Tab, walks, walks_file

SEEDS, STEPS = 2, 130
FILES = {number: walks_file(number) for number in range(4)}
TABLES = {number: walks(number) for number in FILES}


class Dropped(Exception):
    pass


class Connection:
    """A client whose changes may be lost on the way there or back, or arrive twice. `answers` are the server's."""

    def __init__(self, client, chance):
        self.client, self.chance, self.answers = client, chance, []

    def put(self, *request, **options):
        return self.client.put(*request, **options) if self.chance.random() > 0.1 else None

    def post(self, path, **options):
        if not path.startswith(("/change/", "/upload/")):
            return self.client.post(path, **options)
        fate = self.chance.choices(["arrives", "lost", "answer lost", "twice"], [7, 1, 1, 1])[0]
        if fate != "lost":
            self.answers.append(self.client.post(path, **options))
        if fate == "twice":
            self.client.post(path, **options)
        if "lost" in fate:
            raise Dropped
        return self.answers[-1]


@dataclass
class Expected:
    """A state has `files` (name to number), `entered` values by where they were typed, `last_frame` and `picks`."""

    draft: dict = field(default_factory=lambda: {"files": {}, "entered": {}})
    versions: list = field(default_factory=list)
    head: int = 0
    stored: dict = field(default_factory=dict)
    shared: bool = False
    deleted: bool = False

    @property
    def now(self):
        return self.versions[self.head]

    def commit(self, **changes):
        if not self.versions or any(self.now[name] != value for name, value in changes.items()):
            before = self.now if self.versions else {"last_frame": None, "picks": set()}
            self.versions.append(copy.deepcopy(before | changes))
            self.head = len(self.versions) - 1

    def points(self):
        now, rows = self.now, set()
        scale, seconds = now["entered"].get("pixel_size", 1), int(now["entered"].get("frame_interval", "0s")[:-1])
        for name, number in now["files"].items():
            condition = now["entered"].get((name, "condition"), "")
            for cell, frame, x, _ in TABLES[number].itertuples(index=False):
                if (name, cell) not in now["picks"] and frame <= (now["last_frame"] or 99):
                    rows.add((movie_of(now, name), condition, cell, frame * seconds, frame, x * scale))
        return rows


def movie_of(state, name):
    return state["entered"].get((name, "movie"), name.removesuffix(".csv"))


def entered(options, design):
    cells = {(name, column): value for name, row in design.items() for column, value in row.items()}
    return dict(options) | {where: value for where, value in cells.items() if where[1] != "left_out"}


class Story:
    """One owner's dataset."""

    def __init__(self, site, owner, colleague, chance, seen):
        self.site, self.owner, self.colleague, self.chance, self.seen = site, owner, colleague, chance, seen
        self.connection, self.expected = Connection(owner.client, chance), Expected()
        self.tabs = [first := Tab(site, self.connection), Tab(site, self.connection, first.id)]
        self.dataset, self.jobs = first.dataset, []
        self.intruder = Tab(site, colleague.client, first.id)

    def step(self):
        tab = self.chance.choice(self.tabs)
        weights = {self.upload: 2, self.edit: 5, self.commit: 4, self.reload: 4, self.share: 2, self.delete: 0.5}
        if self.expected.deleted:
            weights = {self.upload: 1, self.share: 1, self.restore: 2}
        elif tab.record.versions:
            weights |= {self.clean: 4, self.go_back: 3, self.discard: 0.5, self.intrude: 2}
        self.chance.choices(list(weights), list(weights.values()))[0](tab)
        self.check()

    def acknowledged(self, kind, request, allowed=None):
        """Whether the server said yes, even if the tab never heard it. `allowed` is what it must say, if known."""
        self.connection.answers.clear()
        with contextlib.suppress(Dropped):
            request()
        if not self.connection.answers:
            self.seen["dropped"] += 1
            return False
        answer = self.connection.answers[0]
        assert answer.status_code < 500
        accepted = answer.status_code == 200 and "refused" not in answer.json
        assert accepted == (allowed and not self.expected.deleted) or allowed is None, (kind, answer.text)
        self.seen[kind, accepted] += 1
        return accepted

    def is_attentive(self, tab):
        """The second tab is mostly left as it is, and so falls far behind."""
        return tab is self.tabs[0] or not tab.record.versions or self.chance.random() < 0.15

    def reload(self, tab):
        if self.is_attentive(tab):
            tab.load()

    def upload(self, tab):
        files = {
            name: self.chance.choice(list(FILES))
            for name in self.chance.sample(["a", "b"], 2)[: 1 + (self.chance.random() < 0.3)]
        }
        if self.acknowledged("upload", lambda: tab.drop({f"{name}.csv": FILES[n] for name, n in files.items()})):
            for stem, number in files.items():
                names = (f"{stem}.csv", *(f"{stem}_{letter}.csv" for letter in "bcd"))
                name = next(name for name in names if self.expected.stored.get(name, number) == number)
                self.expected.stored[name] = self.expected.draft["files"][name] = number

    def edit(self, tab):
        choices = {"frame_interval": ["10s", "30s", "90s"], "pixel_size": [0.5, 2, 4]}
        for name in tab.record.next_reading.get("files", [])[:2]:
            choices |= {(name, "condition"): ["control", "drug"], (name, "movie"): [f"{name} {n}" for n in range(5)]}
        where = self.chance.choice(list(choices))
        value, saw = self.chance.choice(choices[where]), entered(tab.options, tab.design).get(where)
        edit = {where: value} if isinstance(where, str) else {"design": {where[0]: {where[1]: value}}}
        allowed = value == saw or self.expected.draft["entered"].get(where) in (saw, value)
        if self.acknowledged("edit", lambda: tab.edit(**edit), allowed) and value != saw:
            self.expected.draft["entered"][where] = value

    def commit(self, tab):
        draft = self.expected.draft
        if draft["files"] and (not hasattr(tab, "job") or self.is_attentive(tab)):
            tab.preview()
            tab.previewed = copy.deepcopy(draft)
        elif draft["files"]:
            self.tabs[0].preview()  # the other tab has the latest draft read
            self.tabs[0].previewed = copy.deepcopy(draft)
        if hasattr(tab, "job") and self.acknowledged("commit", lambda: tab.send("commit", job=tab.job)):
            assert tab.previewed == draft or all(self.expected.now[part] == draft[part] for part in draft)
            picks = self.expected.now["picks"] if self.expected.versions else set()
            self.expected.commit(**draft, picks={pick for pick in picks if pick[0] in draft["files"]})
            self.reload(tab)

    def clean(self, tab):
        saw, now = self.expected.versions[tab.record.head], self.expected.now
        if self.chance.random() < 0.35:
            last = self.chance.choice([2, 3, 4])
            allowed = last == saw["last_frame"] or now["last_frame"] in (saw["last_frame"], last)
            if self.acknowledged("clean", lambda: tab.clean(last_frame=last), allowed) and last != saw["last_frame"]:
                self.expected.commit(last_frame=last)
            return
        # A copy of a file cannot be told from it, so it could take over a pick.
        single = [name for name, n in saw["files"].items() if list(self.expected.stored.values()).count(n) == 1]
        if single:
            name, cell = pick = self.chance.choice(single), self.chance.randrange(3)
            key = f"{movie_of(saw, name).replace(' ', '%20')}/{cell}"
            picks = list(dict.fromkeys([*tab.record.revision.cleaning.get("left_out", ()), key]))
            accepted = self.acknowledged("pick", lambda: tab.clean(left_out=picks), True)
            if accepted and pick not in saw["picks"] and name in now["files"]:
                self.seen["pick under an old name"] += movie_of(saw, name) != movie_of(now, name)
                self.expected.commit(picks=now["picks"] | {pick})

    def go_back(self, tab):
        expected, seen = self.expected, tab.record.head
        number = tab.record.versions[seen].parent if self.chance.random() < 0.6 else None
        number = self.chance.randrange(len(tab.record.versions)) if number is None else number
        if self.acknowledged(
            "undo", lambda: tab.send("go-back", to=number, seen=seen), expected.head in (seen, number)
        ):
            for part, waiting in expected.draft.items():
                unconfirmed = {key: value for key, value in waiting.items() if expected.now[part].get(key) != value}
                expected.draft[part] = expected.versions[number][part] | unconfirmed
            expected.head = number

    def discard(self, tab):
        expected = self.expected
        if self.acknowledged("discard", lambda: tab.send("discard", seen=tab.record.drafts_saved)):
            assert set(tab.record.next_reading["files"]) == set(expected.draft["files"])
            expected.draft = {part: dict(expected.now[part]) for part in expected.draft}
            expected.stored = {name: n for version in expected.versions for name, n in version["files"].items()}

    def share(self, tab):
        """A tab toggles what it believes, either for the colleague or for a third account."""
        user = self.chance.choice([self.colleague.id, self.colleague.id, self.site.third])
        adding = user not in tab.record.shared_with
        message = {"add": [user] * adding, "remove": [user] * (not adding)}
        if self.acknowledged("share", lambda: tab.send("share", **message), True) and user == self.colleague.id:
            self.expected.shared = adding

    def delete(self, tab):
        self.expected.deleted = self.acknowledged("delete", lambda: tab.send("delete"), True)

    def restore(self, _tab):
        ((deleted, _),) = [own for own in self.site.workspace.deleted(self.owner.id) if self.dataset.id in own[0].id]
        assert "refused" in self.colleague.client.post(f"/change/{deleted.id}/restore").json
        self.expected.deleted = not self.acknowledged(
            "restore", lambda: self.connection.post(f"/change/{deleted.id}/restore")
        )

    def intrude(self, _tab):
        """The colleague starts a job where they may, and tries what only the owner may do."""
        if self.expected.shared:
            spec = {"task": "report", "number": len(self.jobs)}
            self.jobs.append(self.site.workspace.submit(self.dataset, spec, self.colleague.id).claim())
        tab = self.intruder.load()
        answers = [
            tab.edit(pixel_size=9),
            tab.clean(last_frame=1),
            tab.send("delete"),
            tab.send("share", add=["*"], remove=[]),
        ]
        assert all("refused" in answer for answer in answers) and tab.drop({"a.csv": b"theirs"}).status_code >= 400

    def check(self):
        expected, address = self.expected, f"/download/{self.dataset.id}/tracks.csv"
        if expected.deleted or not expected.shared:
            assert self.colleague.client.get(address).status_code == 404
            assert not any(job.beat() for job in self.jobs)
        if expected.deleted:
            assert self.owner.client.get(address).status_code == 404
            return
        stored = {name: self.dataset.file(name).read_bytes() for name in self.dataset.file_names()}
        assert stored == {name: FILES[number] for name, number in expected.stored.items()}
        draft = self.dataset.record.next_reading
        assert set(draft.get("files", ())) == set(expected.draft["files"])
        assert entered(draft.get("options", {}), draft.get("design", {})) == expected.draft["entered"]
        if expected.versions:
            reader = self.colleague if expected.shared else self.owner
            table = pd.read_csv(io.BytesIO(reader.client.get(address).data), keep_default_na=False)
            table = table.assign(**{name: table.get(name, blank) for name, blank in (("condition", ""), ("time_s", 0))})
            columns = ["movie", "condition", "cell", "time_s", "frame", "x"]
            assert set(table[columns].itertuples(index=False, name=None)) == expected.points()


@dataclass
class User:
    client: object
    id: str


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("home"), most_jobs=10**6)
    site.users, site.third = [User(*site.user(name)) for name in ("ada", "bo")], site.user("cy")[1]
    return site


def test_nothing_acknowledged_is_lost_and_no_withdrawn_access_is_kept(site):
    seen = Counter()
    for seed in range(SEEDS):
        chance = random.Random(seed)
        stories = [Story(site, *users, chance, seen) for users in (site.users, site.users[::-1])]
        for _ in range(STEPS):
            chance.choices(stories, [3, 1])[0].step()
    accepted = ("upload", "edit", "commit", "clean", "pick", "undo", "share", "delete", "restore")
    happened = [*((kind, True) for kind in accepted), *((kind, False) for kind in ("upload", "edit", "commit", "undo"))]
    assert [kind for kind in (*happened, "dropped", "pick under an old name") if not seen[kind]] == []
