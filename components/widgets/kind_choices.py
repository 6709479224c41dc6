"""What a form offers for classes, and for the groups that the pages of kinds and classes define."""

from collections.abc import Mapping
from typing import Any

from amoeboid.analysis.kinds import ClassOptions, PopulationOptions, Rule
from amoeboid.analysis.kinematics import FAST_STATE, OF_STEPS, OF_TRACKS, SUMMARIES, outcome_names, outcome_words
from amoeboid.views.words import capitalised


def feature_choices(summary: Mapping[str, Any]) -> list[dict[str, str]]:
    names = outcome_names(summary["measurements"], summary["dimensions"])
    words = {name: outcome_words(name) for name in names}
    varying = [name for name in names if name == "speed" or name not in OF_STEPS | OF_TRACKS]
    words[FAST_STATE] = "share of time in the fast state"
    words |= {f"{how}({n})": f"{SUMMARIES[how]} {words[n]}" for n in varying for how in ("sd", "max", "min", "change")}
    return [{"label": capitalised(label), "value": name} for name, label in words.items()]


def grouping_words(name: str) -> str:
    if not (rule := Rule.of(name)):
        return name
    if isinstance(own := rule.options, ClassOptions):
        return f"Classes ({own.classes})"
    return "Kinds (population)" if own.sigma is None else f"ΔBIC rule, σ = {own.sigma:g}"


def rule_names(settings: Mapping[str, Mapping[str, Any]]) -> list[str]:
    """From the options last used on each page."""
    ruled = PopulationOptions.of(settings.get("populations", {}))
    every = PopulationOptions(), ClassOptions.of(settings.get("classes", {})), ruled
    return list(dict.fromkeys(Rule(options).name for options in every))
