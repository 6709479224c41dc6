from dataclasses import replace

import numpy as np
import pytest

from amoeboid.analysis.errors import InputError, UnsuitableData
from amoeboid.analysis.kinematics import nearest_distances, pairs_within
from amoeboid.analysis.simulate import flawed
from amoeboid.analysis.simulate.crowd import Crowd
from amoeboid.analysis.surroundings.pairing import Pairing, PairOptions


@pytest.fixture(scope="module")
def two_kinds():
    return Crowd(cells=60, others=25, frames=30, core=10).film(0)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_pairs_and_nearest_distances_are_those_of_a_full_search(dimensions, monkeypatch):
    monkeypatch.setattr("amoeboid.analysis.kinematics.neighbours.POINTS_PER_TREE", 50)
    rng = np.random.default_rng(0)
    position, moment = rng.random((300, dimensions)), np.append(rng.integers(-3, 9, 299), 40)
    distance = np.linalg.norm(position[:, None] - position, axis=2)
    distance[(moment[:, None] != moment) | np.eye(300, dtype=bool)] = np.inf
    assert sorted(pairs_within(position, moment, 0.3).T.tolist()) == np.argwhere(np.triu(distance <= 0.3)).tolist()
    assert nearest_distances(position, moment) == pytest.approx(distance.min(axis=1))


def test_kinds_come_from_any_grouping_and_an_ambiguous_name_is_refused(two_kinds):
    labels = two_kinds.cells["type"].map({"a": "T", "b": "tumour"})
    grouped = two_kinds.with_groups("role", labels)
    assert (Pairing.of(grouped, PairOptions(between="T,all")).responds == (labels == "T")).all()
    twice = grouped.with_groups("again", labels[::-1])
    with pytest.raises(InputError, match="role and again"):
        Pairing.of(twice, PairOptions(between="T,tumour"))
    assert Pairing.of(twice, PairOptions(between="T,tumour", kinds_from="role")).target.sum() == (labels != "T").sum()
    with pytest.raises(UnsuitableData, match="type: a, b"):
        Pairing.of(two_kinds, PairOptions(between="a,c"))


def test_a_group_responds_to_all_the_cells_among_which_it_was_filmed(two_kinds):
    members = (two_kinds.cells["type"] == "a").to_numpy()
    pairing = Pairing.of(two_kinds.group(members), PairOptions())
    assert (pairing.responds == members).all() and pairing.target.all()


def test_the_contact_distance_follows_the_size_of_cells_in_any_unit_and_is_stated(two_kinds):
    pairing = Pairing.of(two_kinds, PairOptions())
    assert 11 <= pairing.contact_distance <= 15 and f"{pairing.contact_distance:g} µm" in pairing.notes[0]
    small = Pairing.of(replace(two_kinds, position=two_kinds.position / 1000), PairOptions())
    assert small.contact_distance == pytest.approx(pairing.contact_distance / 1000)
    assert 11 <= Pairing.of(flawed.doubled(two_kinds, 0), PairOptions()).contact_distance <= 15
