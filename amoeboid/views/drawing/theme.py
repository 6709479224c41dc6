"""The one look of every figure."""

from amoeboid.views.drawing.figure import Colour

# Okabe and Ito's colour-blind-safe palette, with the yellow darkened to show on white.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#8C7A00", "#444444")
# Where the palette stands for conditions, these tell other things apart. Slate, then Paul Tol's muted scheme.
MARKS = ("#708090", "#332288", "#882255", "#44AA99", "#999933", "#AA4499", "#117733", "#CC6677")
# The shapes of points, by `variant`: Plotly's name, and matplotlib's.
SYMBOLS = (
    ("circle", "o"), ("square", "s"), ("triangle-up", "^"), ("diamond", "D"),
    ("triangle-down", "v"), ("x", "X"), ("pentagon", "p"), ("cross", "P"),
)  # fmt: skip
INK = "#1f2933"
GREY = "#9aa5b1"
GRID = "#e8ecf0"
FONT = "Inter, system-ui, -apple-system, 'Segoe UI', Roboto, Arial, sans-serif"


def group_colour(nth: int) -> str:
    """Of a group of cells that is not within one of several conditions. Slate comes last: it looks like no group."""
    return MARKS[(nth + 1) % len(MARKS)]


def shade(colour: str, nth: int) -> str:
    """The colour itself, then darker and lighter in turn, each time further from it."""
    towards, kept = 0 if nth % 2 else 255, 0.52 ** ((nth + 1) // 2)
    return "#" + bytes(round(towards + kept * (part - towards)) for part in bytes.fromhex(colour[1:])).hex().upper()


def hex_colour(colour: Colour) -> str:
    return colour if isinstance(colour, str) else PALETTE[colour % len(PALETTE)]
