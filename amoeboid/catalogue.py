"""Every analysis, under the topic that a user would look for. Each front end is a loop over this."""

from amoeboid.analysis import (
    InputError,
    cleaning,
    collective,
    comparison,
    couplings,
    courses,
    dynamics,
    kinds,
    motility,
    overview,
    states,
    surfaces,
    surroundings,
    variability,
)
from amoeboid.views import quality, time_course, variability as variability_page
from amoeboid.views.collective import alignment, bounds, maxent, motion_statistics, validate
from amoeboid.views.comparison import compare, relation
from amoeboid.views.couplings import fourth_order, second_order, stationarity, third_order
from amoeboid.views.dynamics import covariance, langevin, model_check, modes
from amoeboid.views.kinds import classes, populations
from amoeboid.views.motility import classic_fits, direction, measures, motion
from amoeboid.views.overview import page as overview_page
from amoeboid.views.page import Analysis, Summary
from amoeboid.views.states import behaviours, rhythms, tsne
from amoeboid.views.surfaces import shape
from amoeboid.views.surroundings import attraction, contacts, forces, paired, spacing

CHECKING = "Check and clean"  # the dashboard adds cleaning to this topic


def _shapes(summary: Summary) -> bool:
    return summary["level"] == "shape" or "elongation" in summary["measurements"]  # as of boundaries without a rear


def _polarity(summary: Summary) -> bool:
    return bool(summary["level"] != "tracks")


def _conditions(summary: Summary) -> bool:
    return len(summary["conditions"]) > 1 or bool(summary.get("text_columns"))


OVERVIEW = Analysis(
    overview.overview, overview_page.present, "Overview", "What should I report, and what differs?", demo="experiment"
)
# A topic is an entry of the side bar, and its analyses are its tabs.
TOPICS = {
    CHECKING: (
        Analysis(cleaning.quality, quality.present, "Quality", "Is anything wrong with the recording or the tracking?"),
    ),
    "Overview": (OVERVIEW,),
    "Tracks": (
        Analysis(motility.motion, motion.present, "Motion", "Where do the cells go, how fast, and how far?"),
        Analysis(
            motility.measures,
            measures.present,
            "Track measures",
            "How fast, how far and how straight do the cells move?",
            demo="experiment",
        ),
    ),
    "Direction": (
        Analysis(
            motility.direction,
            direction.present,
            "Direction",
            "Is migration directed, along an axis or towards a point or structure?",
            demo="chemotaxis",
        ),
    ),
    "Compare": (
        Analysis(
            comparison.compare,
            compare.present,
            "Compare",
            "Do the conditions differ, by more than repeats of one condition do?",
            demo="experiment",
            fed_by=_conditions,
        ),
        Analysis(
            comparison.relation,
            relation.present,
            "One against another",
            "Do two measures go together, such as speed and area?",
            demo="experiment",
        ),
    ),
    "Kinds and states": (
        Analysis(
            kinds.populations,
            populations.present,
            "Kinds",
            "Are there distinct kinds of cell, such as still and moving ones, and how many of each?",
            demo="stop-and-go",
        ),
        Analysis(
            states.behaviours,
            behaviours.present,
            "States",
            "Does a cell switch between ways of moving, such as stop and go, and for how long does each last?",
            demo="stop-and-go",
        ),
        Analysis(
            kinds.classes,
            classes.present,
            "Classes",
            "How do the tracks sort into a chosen number of classes, by measures of my choice?",
            demo="experiment",
        ),
        Analysis(
            variability.variability,
            variability_page.present,
            "Variability",
            "Do cells differ from each other, or over time, by more than chance?",
        ),
        Analysis(
            courses.time_course,
            time_course.present,
            "Time course",
            "Does a measure change over the experiment, or around an event, and differently between conditions?",
            demo="experiment",
        ),
        Analysis(
            couplings.stationarity,
            stationarity.present,
            "Stationarity",
            "Do cells behave the same at the start and at the end of their tracks?",
        ),
    ),
    "Neighbours": (
        Analysis(
            collective.alignment,
            alignment.present,
            "Alignment",
            "Do my cells align with their neighbours?",
            demo="aligning",
        ),
        Analysis(
            surroundings.attraction,
            attraction.present,
            "Attraction",
            "Do cells move towards their neighbours, or away from them?",
            demo="tumour",
        ),
        Analysis(
            surroundings.contacts,
            contacts.present,
            "Contacts",
            "How often and for how long do cells touch each other or a structure, and do they slow down?",
            demo="tumour",
        ),
        Analysis(
            surroundings.paired_cells,
            paired.present,
            "Pairs",
            "How far apart are cells that stay together, and how fast do they turn about each other?",
            demo="aligning",
        ),
        Analysis(
            surroundings.spacing,
            spacing.present,
            "Spacing",
            "Are cells spaced at random, or do they keep apart or gather?",
            demo="tumour",
        ),
    ),
    "Shape": (
        Analysis(
            surfaces.shape,
            shape.present,
            "Shape",
            "How does a cell's shape change as it moves, and where is its rear?",
            demo="surfaces",
            fed_by=_shapes,
        ),
        Analysis(
            dynamics.modes,
            modes.present,
            "Modes",
            "How do shape, speed and direction change, as seen from the cell itself?",
            fed_by=_polarity,
        ),
    ),
    "Covariance": (
        Analysis(
            dynamics.covariance,
            covariance.present,
            "Covariance",
            "How long do cells remember their shape and velocity, and which follows which?",
        ),
    ),
    "Langevin model": (
        Analysis(
            dynamics.langevin,
            langevin.present,
            "Langevin model",
            "For how long do cells remember their shape, speed and direction?",
        ),
        Analysis(dynamics.model_check, model_check.present, "Model check", "Does the model fit?"),
        Analysis(
            motility.classic_fits,
            classic_fits.present,
            "Classic fits",
            "What do the usual fits to each track's MSD give, to compare with published values?",
            demo="chemotaxis",
        ),
        Analysis(
            couplings.second_order,
            second_order.present,
            "Tests",
            "Is motion directed, persistent or handed, and which changes of shape and speed come first?",
        ),
        Analysis(
            surroundings.forces,
            forces.present,
            "Forces",
            "Are cells pushed or pulled by their place, as in a well, a channel or near a structure, and how hard?",
            demo="wells",
        ),
        Analysis(
            couplings.third_order,
            third_order.present,
            "Three-way tests",
            "Does one variable, such as shape, change how two others go together?",
        ),
        Analysis(
            couplings.fourth_order,
            fourth_order.present,
            "Bursts and tails",
            "Are large changes more common, or more bunched together, than a Gaussian model allows?",
        ),
    ),
    "t-SNE": (
        Analysis(states.tsne, tsne.present, "t-SNE", "Do the clumps of a t-SNE map stand for discrete states?"),
        Analysis(states.artefacts, rhythms.present, "Rhythms", "Is an oscillation real, or made by the wavelets?"),
    ),
    "Max-ent": (
        Analysis(
            collective.maxent,
            maxent.present,
            "Max-ent",
            "Which coupling J and field H describe the cells' directions?",
            demo="aligning",
        ),
        Analysis(
            collective.motion_statistics,
            motion_statistics.present,
            "Motion statistics",
            "How are velocities distributed, and how do they correlate between cells and over time?",
            demo="aligning",
        ),
        Analysis(
            collective.bounds,
            bounds.present,
            "Typed-in bounds",
            "Which J and H follow from given bounds on correlation and polarization?",
            demo="aligning",
        ),
        Analysis(
            collective.validate,
            validate.present,
            "Validate",
            "Does the max-ent method recover what was put into a simulation?",
            demo="aligning",
        ),
    ),
}
ANALYSES = {analysis.name: analysis for tabs in TOPICS.values() for analysis in tabs}


def find_analysis(name: str) -> Analysis:
    if name not in ANALYSES:
        raise InputError(f"There is no analysis {name!r}. Choose from: {', '.join(ANALYSES)}.")
    return ANALYSES[name]
