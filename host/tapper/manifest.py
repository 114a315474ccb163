"""Which recordings a DATA folder holds, and their labels."""

import math
import os
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from tapper import logs
from tapper.audio import SUFFIXES
from tapper.errors import DataError
from tapper.tables import read_table

TABLE_NAME = "taps.csv"
SYNTHETIC = "synthetic"  # in the source column


@dataclass(frozen=True, slots=True)
class Entry:
    """One recording. An empty label means unlabelled, and an empty group means unknown."""

    folder: Path
    name: str
    label: str = ""
    group: str = ""
    x: float = math.nan
    y: float = math.nan
    synthetic: bool = False
    tap: int | None = None  # which one, in a board's log

    @property
    def logged(self) -> bool:
        return self.tap is not None

    @property
    def path(self) -> Path:
        return self.folder / self.name


def read_manifest(data: str | Path) -> list[Entry]:
    """`data` is a folder with a taps.csv, a folder with a subfolder for each label, or one recording."""
    data = Path(data)
    if data.suffix.lower() == ".csv" and data.is_file():
        entries = _from_table(data)
    elif data.is_file():
        entries = [Entry(Path(), str(data))]
    elif (data / TABLE_NAME).is_file():
        entries = _from_table(data / TABLE_NAME)
    elif data.is_dir():
        entries = entries_in_subfolders(data)
    else:
        raise DataError(f"{data}: no such file or folder")
    if not entries:
        raise DataError(f"{data} holds no recordings")
    return entries


def labelled_entries(data: str | Path) -> list[Entry]:
    entries = [entry for entry in read_manifest(data) if entry.label]
    if not entries:
        raise DataError(f"{data} has no labels; give it a taps.csv, or a subfolder for each label")
    return entries


def tidy_name(text: str) -> str:
    """`Sound` and `sound ` are one label, and so are both ways of writing an accent."""
    return " ".join(unicodedata.normalize("NFC", text).lower().split())


def in_natural_order(labels: Iterable[str]) -> list[str]:
    """The distinct labels, with level 2 before level 10."""

    def key(label: str) -> list[str | float]:
        parts = re.split(r"(\d+(?:\.\d+)?)", label)
        return [float(part) if index % 2 else part for index, part in enumerate(parts)]

    return sorted(sorted(set(labels)), key=key)


def _from_table(path: Path) -> list[Entry]:
    table = read_table(path, "file")
    folder = path.parent
    texts = zip(*map(table.texts, ("file", "label", "group", "source", "tap")), strict=True)
    rows = zip(table.lines, texts, table.numbers("x"), table.numbers("y"), strict=True)
    entries, first_lines = [], dict[tuple[str, int | None], int]()
    for line, (file, label, group, source, number), x, y in rows:
        if not file:
            raise DataError(f"{path}, line {line}: no file is named")
        name = os.path.normpath(file.replace("\\", "/")).replace(os.sep, "/")
        if name.endswith(logs.SUFFIX) and not number.isdecimal():
            raise DataError(f"{path}, line {line}: a log needs the number of its tap, in the tap column")
        tap = int(number) if name.endswith(logs.SUFFIX) else None
        if first_lines.setdefault((name, tap), line) != line:
            raise DataError(f"{path}, line {line}: {name} is already listed on line {first_lines[name, tap]}")
        if not os.path.isfile(os.path.join(folder, name)):
            raise DataError(f"{path}, line {line}: {name} does not exist")
        entries.append(
            Entry(folder, name, tidy_name(label), tidy_name(group), x, y, source == SYNTHETIC, tap)
        )
    return entries


def entries_in_subfolders(folder: Path) -> list[Entry]:
    """In label/group/tap.wav, the second folder names the group."""
    entries = []
    for path in sorted(folder.rglob("*")):
        parts = path.relative_to(folder).parts
        hidden = any(part.startswith(".") or part == "__MACOSX" for part in parts)
        if path.suffix.lower() in SUFFIXES and not hidden:
            label, group, *_ = (*parts[:-1], "", "")
            entries.append(Entry(folder, "/".join(parts), tidy_name(label), tidy_name(group)))
    return entries
