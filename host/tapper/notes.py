"""Telling the user what reading left out or found amiss: on standard error, through the `tapper` logger."""

import logging
from collections.abc import Sequence

_NAMED = 5
_logger = logging.getLogger("tapper")


def note(text: str) -> None:
    _logger.warning(text)


def note_files(what: str, names: Sequence[object], every: bool = False) -> None:
    """Counts the files and names the first few, or `every` one. Says nothing if there are none."""
    shown = names if every else names[:_NAMED]
    more = f" and {len(names) - len(shown)} more" if len(shown) < len(names) else ""
    if names:
        note(f"{what} ({len(names)} file{'s' * (len(names) > 1)}): {', '.join(map(str, shown))}{more}")
