"""How much input is accepted. Each limit is checked before the work that it bounds."""

from ..errors import InputError

FILE_BYTES = 4 * 2**30
ROWS = 50_000_000
COLUMNS = 10_000
FILES = 100_000  # in all folders and zips together
UNPACKED_BYTES = 16 * 2**30  # of all zips together
EXPANSION = 1000  # unpacked over packed size; label images reach a few hundred
EXPANSION_FLOOR = 2**28  # bytes below which any expansion is harmless
ZIP_DEPTH = 3
OBJECTS = 1_000_000  # in a MATLAB file
XML_DEPTH = 100
LARGEST_FRAME = 2**40


def check_limit(name: str, amount: int, limit: int, what: str) -> None:
    if amount > limit:
        raise InputError(f"{name}: {amount:,} {what} is more than the limit of {limit:,}. Bring the data in parts.")


def check_unpacked(name: str, size: int, packed: int) -> None:
    check_limit(name, size, min(UNPACKED_BYTES, max(EXPANSION_FLOOR, EXPANSION * packed)), "bytes unpacked")
