"""Text files: their encoding and their first lines."""

from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import islice
from typing import IO

import numpy as np

from .. import InputError, NoTracks, refusing_damage
from . import limits
from .files import File
from .limits import check_limit

_SAMPLED_BYTES = 2**22  # from which the encoding is told
_LONGEST_LINE = 2**17


@dataclass(frozen=True)
class Text:
    file: File
    encoding: str
    head: list[str]  # the first lines

    @property
    def first_line(self) -> str:
        return next(filter(None, map(str.strip, self.head)), "")

    def open(self) -> IO[str]:
        return self.file.path.open(encoding=self.encoding)


@lru_cache(maxsize=1)  # each format of text asks in turn
def decode(file: File) -> Text:
    from charset_normalizer import from_bytes

    check_limit(file.name, file.path.stat().st_size, limits.FILE_BYTES, "bytes")
    raw = file.start(_SAMPLED_BYTES)
    if len(raw) == _SAMPLED_BYTES:  # end on a whole character
        raw = raw[: next((end for end in range(len(raw), 0, -2) if raw[end - 1] < 128), 0)]
    # Bytes are hardly ever valid UTF-8 by chance, however odd the text looks; UTF-16's zeros are.
    as_utf_8 = b"\0" not in raw and from_bytes(raw, cp_isolation=["utf_8"], threshold=np.inf)
    match = (as_utf_8 or from_bytes(raw, cp_isolation=["utf_8", "utf_16", "cp1252"])).best()
    if match is None:
        raise NoTracks(f"{file.name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    _check_rows(file, zeros_are_text=match.encoding == "utf_16")
    encoding = "utf-8-sig" if match.encoding == "utf_8" else match.encoding
    with refusing_damage(file.name, "text file"), file.path.open(encoding=encoding) as stream:
        head = list(islice(iter(partial(stream.readline, _LONGEST_LINE), ""), HEAD_ROWS))
    return Text(file, encoding, head)


def _check_rows(file: File, zeros_are_text: bool) -> None:
    """Refuse too many rows, and the zero bytes of a damaged copy, at which pandas would end a number."""
    rows, unread = 0, file.path.stat().st_size
    with file.open() as stream:
        while block := stream.read(2**18):
            if not zeros_are_text and b"\0" in block:
                raise InputError(f"{file.name} holds zero bytes, which are not text. Export it again, as UTF-8.")
            if rows + unread > limits.ROWS:  # else the rest is too short to break the limit
                rows += int(np.count_nonzero(np.frombuffer(block, np.uint8) == (10 if b"\n" in block else 13)))
                check_limit(file.name, rows - 1, limits.ROWS, "rows")
            unread -= len(block)


HEAD_ROWS = 200  # searched for the header, and sampled for the delimiter and decimal mark
