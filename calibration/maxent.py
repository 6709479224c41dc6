"""Inferred against true J and H, with 100 cells, 100 steps and 50 repeats: `python -m calibration.maxent`."""

from amoeboid.analysis.collective import XY, ValidateOptions, validate


def main() -> None:
    print(
        "| Model | Coupling | Cue | J | Hx | Hy | Largest miss, in standard errors of the mean |"
        + "\n"
        + "|---" * 7
        + "|"
    )
    for row in validate(ValidateOptions(repeats=50)).tables["inferred"].to_dict("records"):
        truth = {"J": row["coupling"], "Hx": row["cue"], "Hy": 0}
        if row["simulator"] != XY:
            truth = {} if row["cue"] else {"Hx": 0, "Hy": 0}
        miss = max((abs(row[name] - value) / row[f"{name}_error"] for name, value in truth.items()), default=None)
        fits = " | ".join(f"{row[name]:.3f} ± {row[f'{name}_sd']:.3f}" for name in ("J", "Hx", "Hy"))
        print(
            f"| {row['simulator']} | {row['coupling']:g} | {row['cue']:g} | {fits} | {f'{miss:.1f}' if truth else ''} |"
        )


if __name__ == "__main__":
    main()
