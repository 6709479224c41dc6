"""The paper's conclusions (section 7), each judged by our default, calibrated tests."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from amoeboid.analysis.couplings.second_order import FORMS
from amoeboid.analysis.states import ACTIVITY, TWO_GROUPS
from amoeboid.reproduction.items import printed
from amoeboid.reproduction.runs import Runs
from amoeboid.views.words import adjusted, count, number

CONFIRMED, PARTLY, UNCONFIRMED = "confirmed", "partly confirmed", "not confirmed"


class Conclusion(NamedTuple):
    claim: str
    verdict: str
    evidence: str


def conclusions(runs: Runs) -> list[Conclusion]:
    return [*_artefacts(runs), _times(runs), *_beyond_the_model(runs), *_variability(runs)]


def _verdict(main: object, rest: object = True) -> str:
    return UNCONFIRMED if not main else CONFIRMED if rest else PARTLY


def _found(tests: pd.DataFrame, noun: str) -> str:
    found = int(tests["significant"].sum())
    return f"{found or 'None'} of {count(len(tests), noun)} {'are' if found > 1 else 'is'} significant."


def _artefacts(runs: Runs) -> Iterator[Conclusion]:
    groups = runs["tsne"].tables["tests"].query("m == 0").set_index("quantity").loc[TWO_GROUPS]
    evidence = f"The test for two groups has {adjusted(groups['p_adjusted'])}."
    yield Conclusion("No discrete states of shape are found", _verdict(not groups["significant"]), evidence)
    peaks = runs["artefacts"].tables["tests"]
    yield Conclusion(
        "No oscillation of shape is found", _verdict(not peaks["significant"].any()), _found(peaks, "spectral peak")
    )


def _times(runs: Runs) -> Conclusion:
    paper = printed("section 7", "m", "rank", "time").astype(int)
    ours = paper.merge(runs["langevin"].tables["times"], on=["m", "rank"], suffixes=("_paper", ""))
    inside = ours["time_paper"].between(ours["low"], ours["high"])
    slow, fast = (ours[ours["rank"] == rank].set_index("m") for rank in (1, 2))
    apart = (slow["low"][fast.index] > fast["high"]).all()
    times = ", ".join(f"{number(row.time, 2)} s for {row.time_paper} s" for row in ours.itertuples())
    return Conclusion(
        "Shape modes have different correlation times",
        _verdict(inside.all(), apart),
        f"{inside.sum()} of the paper's {len(paper)} times lie in our 95% intervals (we fit {times}). The intervals "
        f"of slow and fast modes {'are apart' if apart else 'overlap, so we do not establish that these differ'}.",
    )


def _beyond_the_model(runs: Runs) -> Iterator[Conclusion]:
    second, third = (runs[name].tables["tests"] for name in ("second-order", "third-order"))
    leads = second[second["kind"] == FORMS["L"]]
    evidence = _found(leads, "test") + " They ask whether one variable leads another."
    yield Conclusion("The dynamics are irreversible in time", _verdict(leads["significant"].any()), evidence)
    found = third[third["significant"]]
    mapped = int(found["secondary"].sum())
    evidence = _found(third, "third-order test") + f" {mapped} may come from how shape is measured." * bool(mapped)
    yield Conclusion("There are non-Gaussian effects", _verdict(len(found), len(found) > mapped), evidence)


def _variability(runs: Runs) -> Iterator[Conclusion]:
    spread, temporal = (runs["variability"].tables[name] for name in ("variability", "temporal"))
    yield Conclusion("Cells differ from each other", _verdict(spread["significant"].any()), _found(spread, "test"))
    activity = runs["tsne"].tables["tests"].query("m == 0").set_index("quantity").loc[ACTIVITY]
    yield Conclusion(
        "No change within a cell over time is found",
        _verdict(not temporal["significant"].any(), not activity["significant"]),
        f"{_found(temporal, 'test')} Our own test for calm and active spells, which the paper lacks, "
        f"{'finds some' if activity['significant'] else 'finds none'} ({adjusted(activity['p_adjusted'])}).",
    )
    analyses = ("second-order", "third-order", "fourth-order", "variability")
    handed = pd.concat(runs[name].tables["chirality"][["significant"]] for name in analyses)
    yield Conclusion("No chirality is found", _verdict(not handed["significant"].any()), _found(handed, "test"))
