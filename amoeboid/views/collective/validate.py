"""The page of `validate`."""

import numpy as np
import pandas as pd

from amoeboid.analysis.collective import DRAWN_POINTS, SELF_PROPELLED, XY, ValidateOptions
from amoeboid.analysis.result import Findings
from amoeboid.views.drawing import GREY, INK, Axis, Figure, Layer, Line, Panel, Points
from amoeboid.views.headed import headed
from amoeboid.views.page import Page, Section
from amoeboid.views.panels import field_panel
from amoeboid.views.words import count, number

INFERRED = ("J", "Hx", "Hy")
MAGNIFIED = 3
PULL = "Pull of neighbours"


def present(findings: Findings, options: ValidateOptions) -> Page:
    inferred = findings.tables["inferred"]
    xy, propelled = (inferred[inferred["simulator"] == name] for name in (XY, SELF_PROPELLED))
    sweep = propelled[propelled["sweep"] == "coupling"]
    row = sweep.iloc[np.abs(sweep["coupling"].to_numpy() - options.coupling).argmin()]
    misses = np.abs(xy[list(INFERRED)].to_numpy() - _truth(xy)).max(axis=0)
    return Page(
        headline=f"Where the true values are known, the mean fit misses J by at most {number(misses[0], 2)} and H by "
        f"at most {number(misses[1:].max(), 2)} ({count(len(xy), 'setting')} of the XY model).",
        details=[
            f"Self-propelled cells that follow their neighbours with a pull of {row['coupling']:g}, and have no cue, "
            f"get J = {number(row['J'], 2)} ± {number(row['J_sd'], 2)} (mean and standard deviation). Move the slider "
            "to change the pull.",
            "These fits use unrounded directions. The Max-ent page by default allows for rounding, and gives the J and "
            "H nearest zero that the bounds admit, which can be much smaller.",
            f"Each setting has {options.repeats} simulations of {options.cells} cells and {options.frames} steps.",
        ],
        sections=[
            _cells(findings, sweep, row["coupling"]),
            _sweeps(xy, XY),
            _sweeps(propelled, SELF_PROPELLED),
            _consistency(findings.tables["consistency"], options.sigma),
        ],
    )


def _truth(xy: pd.DataFrame) -> np.ndarray:
    return np.column_stack([xy["coupling"], xy["cue"], np.zeros(len(xy))])


def _estimates(table: pd.DataFrame, swept: str, name: str) -> Points:
    mean, sd = table[name].to_numpy(), table[f"{name}_sd"].to_numpy()
    return Points(x=table[swept], y=mean, y_interval=(mean - sd, mean + sd))


def _cells(findings: Findings, sweep: pd.DataFrame, coupling: float) -> Section:
    paths = findings.drawings["paths"]
    tracks = paths.loc[paths["coupling"] == coupling, ["x", "y"]].to_numpy().reshape(-1, DRAWN_POINTS + 1, 2)
    x, y = (tracks[:, :1] + MAGNIFIED * (tracks - tracks[:, :1])).reshape(-1, 2).T
    ends = slice(DRAWN_POINTS - 1, None, DRAWN_POINTS + 1)
    chosen = Points(x=[coupling], y=sweep["J"][sweep["coupling"] == coupling], colour=1, size=14)
    panels = [
        field_panel([Line(x=x, y=y, width=1.2), Points(x=x[ends], y=y[ends], colour=1, size=4)], findings.units.length),
        Panel(layers=[_estimates(sweep, "coupling", "J"), chosen], x=Axis(PULL), y=Axis("Inferred J")),
    ]
    return Section(
        key="cells",
        title="The cells, and the J inferred from them",
        caption=f"One simulation at the chosen pull. Each track is drawn {MAGNIFIED} times its size, with a dot at its "
        "end. Above J = 1 the cells flock.",
        figure=Figure(panels, columns=2, panel_height=400),
    )


def _sweeps(table: pd.DataFrame, simulator: str) -> Section:
    is_xy = simulator == XY
    titles = {"coupling": "True J", "cue": "True Hx"} if is_xy else {"coupling": PULL, "cue": "Strength of the cue"}
    panels = []
    for swept, title in titles.items():
        own = table[table["sweep"] == swept]
        for column, name in enumerate(INFERRED):
            layers: list[Layer] = [_estimates(own, swept, name)]
            if is_xy:
                layers.insert(0, Line(x=own[swept], y=_truth(own)[:, column], colour=INK, width=1, name="truth"))
            elif swept == "coupling" and name != "J":
                layers.insert(0, Line(x=own[swept], y=np.zeros(len(own)), colour=INK, width=1, name="no cue"))
            y = Axis(f"Inferred {name}", limits=(-0.3, 3.3) if is_xy else None)
            panels.append(Panel(layers=layers, x=Axis(title), y=y))
    columns = {
        label: heading for name in INFERRED for label, heading in ((name, name), (f"{name}_sd", f"SD of {name}"))
    }
    fixed = "Top: no field. Bottom: J = 2." if is_xy else "Top: no cue. Bottom: pull 1.2, with the cue along (1, −1)."
    return Section(
        key=simulator.lower(),
        title="XY model (Fig. S1)" if is_xy else "Self-propelled particles (Fig. S2)",
        caption=f"Means and standard deviations over the repeats. {fixed}",
        figure=Figure(panels, columns=3, panel_height=250),
        table=headed(table, {**titles, **columns}),
    )


def _consistency(checks: pd.DataFrame, sigma: float) -> Section:
    panels = []
    for cue, own in checks.groupby("cue") if len(checks) else ():
        x, y = (own[own["component"] == component] for component in "xy")
        layers = [
            Points(x=[0], y=[0], colour=GREY, size=4),
            Points(x=1000 * x["data"], y=1000 * y["data"], colour=1, name="simulation"),
            Points(x=1000 * x["model"], y=1000 * y["model"], colour=INK, hollow=True, name="fitted model"),
        ]
        panels.append(
            Panel(layers=layers, title=f"Cue of {cue:g}", x=Axis("Along x (× 10⁻³)"), y=Axis("Along y (× 10⁻³)"))
        )
    return Section(
        key="consistency",
        title="Consistency (Fig. S3)",
        caption=f"⟨CM⟩ − ⟨C⟩⟨M⟩, which is not fitted, for each self-propelled simulation rounded to σ = {sigma:g} "
        "steps. The clouds overlap where the model describes the cells. The Max-ent page does this for your data.",
        figure=Figure(panels, columns=2, panel_height=260),
        folded=True,
    )
