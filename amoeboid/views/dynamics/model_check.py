"""The model-check page: where simulations of the fitted model differ from the data."""

from typing import Any

import pandas as pd

from amoeboid.analysis import Units
from amoeboid.analysis.dynamics import MSD, SPEED, TURNING, ModelCheckOptions
from amoeboid.analysis.result import Findings
from amoeboid.views.drawing import Axis, Figure, Panel, Rule
from amoeboid.views.headed import VERDICT, headed
from amoeboid.views.page import Page, Section
from amoeboid.views.simulated_tests import beside_simulations, is_undecided, more_simulations
from amoeboid.views.words import Scale, adjusted, count, duration, listed, number, speed_scale, time_scale

NAMES = {SPEED: "speeds", TURNING: "turning angles", MSD: "mean squared displacement"}
TOGETHER = 1.5  # cells that count as one, from which that is said


def present(findings: Findings, options: ModelCheckOptions) -> Page:
    tests, units = list(findings.tables["tests"].itertuples()), findings.units
    failed, first = [test for test in tests if test.significant], tests[0]
    pending = [test for test in tests if is_undecided(test, options)]
    passed = [test for test in tests if not test.significant and test not in pending]
    beyond = f"Not decided for the {_listed(pending)}: the data lie beyond every simulation" if pending else ""
    sentences = [
        *([f"The fitted {first.simulated} does not reproduce the {_listed(failed)}."] if failed else []),
        *[f"{beyond}, but {more_simulations(tests, options)}"] * bool(pending),
        *(_misfit(test, units) for test in failed + pending),
    ]
    if not sentences:
        sentences.append(f"No misfit is found: the fitted {first.simulated} agrees with the {_listed(tests)}.")
    elif passed:
        sentences.append(f"No misfit is found in the {_listed(passed)}.")
    headline, *details = sentences
    if failed:
        details.append(
            "The model may still describe how far cells get, but not how they move from step to step."
            if tests[-1] in passed
            else "The model's displacements, and so its diffusion coefficient, should be read with care."
        )
    if first.cells_as_one > TOGETHER:
        details.append(
            "Neighbours move together, as in a flow or a flock, which the model's cells do not. The test counts "
            f"{number(first.cells_as_one, 2)} cells as one"
            f"{', and a misfit may be the course of that flow' * bool(failed)}."
        )
    caveat = " A small misfit can go unnoticed." * (passed == tests)
    details.append(f"Checked on {count(first.steps, 'step')} of {count(first.cells, 'cell')}.{caveat}")
    curves = Section(
        key="curves",
        title="The data and simulations of their model",
        caption="The band holds 95% of simulations at each point, so a few points fall outside it by chance. A dashed "
        "line marks the clearest misfit of a failed test. The last speed bin includes all faster steps.",
        figure=Figure([_panel(findings, test, test in pending) for test in tests], columns=3),
        table=_curves_table(findings.tables["curves"], units),
    )
    verdicts = headed(findings.tables["tests"], {"quantity": "Quantity", **VERDICT, "steps": "Steps", "cells": "Cells"})
    table = Section(key="tests", title="The tests", table=verdicts, folded=True)
    return Page(headline=headline, details=details, sections=[curves, table])


def _axis_scales(units: Units) -> dict[str, Scale]:
    return {SPEED: speed_scale(units), TURNING: Scale("°"), MSD: time_scale(units)}


def _curves_table(curves: pd.DataFrame, units: Units) -> pd.DataFrame:
    scales = _axis_scales(units)
    names = {
        SPEED: scales[SPEED].titled("share of steps, by speed"),
        TURNING: scales[TURNING].titled("share of turns, by angle"),
        MSD: scales[MSD].titled(f"MSD in {units.length}², by lag"),
    }
    at = curves["at"] * [scales[name].factor for name in curves["quantity"].tolist()]
    model = {"model": "Model", "model_low": "Model, low", "model_high": "Model, high"}
    named = curves.assign(quantity=curves["quantity"].map(names), at=at)
    return headed(named, {"quantity": "Curve", "at": "At", "data": "Data", **model})


def _listed(tests: list[Any]) -> str:
    return listed([NAMES[test.quantity] for test in tests])


def _misfit(test: Any, units: Units) -> str:
    if test.quantity == MSD:
        return (
            f"Over {duration(test.at, units)}, the mean squared displacement is {number(test.data)} {units.length}², "
            f"against {number(test.model)} in the model ({adjusted(test.p_adjusted)})."
        )
    below = test.model < 0.5
    data, model = (test.data, test.model) if below else (1 - test.data, 1 - test.model)
    if test.quantity == SPEED:
        what = f"steps are {'slower' if below else 'faster'} than {speed_scale(units).value(test.at)}"
    else:
        what = f"turns are {'under' if below else 'over'} {test.at:.0f}°"
    shares = f"{number(100 * data, 2)}% of {what}, against {number(100 * model, 2)}% in the model"
    return f"{shares} ({adjusted(test.p_adjusted)})."


def _panel(findings: Findings, test: Any, pending: bool) -> Panel:
    table, units = findings.tables["curves"], findings.units
    own = table["quantity"].to_numpy() == test.quantity
    along = _axis_scales(units)[test.quantity]
    at = table["at"].to_numpy()[own] * along.factor
    scale = 1 if test.quantity == MSD else 100
    curves = (scale * table[name].to_numpy()[own] for name in ("data", "model", "model_low", "model_high"))
    layers = beside_simulations(at, *curves)
    if test.significant:
        layers.append(Rule(x=test.at * along.factor, colour=1))
    x, y = {
        SPEED: (Axis(along.titled("speed")), Axis("Steps (%)")),
        TURNING: (Axis(along.titled("turning angle")), Axis("Turns (%)")),
        MSD: (Axis(along.titled("lag"), log=True), Axis(f"MSD ({units.length}²)", log=True)),
    }[test.quantity]
    name = "MSD" if test.quantity == MSD else NAMES[test.quantity].capitalize()
    verdict = "misfit" if test.significant else "not decided" if pending else "no misfit found"
    return Panel(layers=layers, title=f"{name}: {verdict}", x=x, y=y)
