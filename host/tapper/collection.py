"""Adding recordings to a DATA folder, one at a time, without disturbing what it holds."""

import itertools
import re
from pathlib import Path

from tapper.audio import Recording, write_recording
from tapper.errors import DataError
from tapper.files import write_whole
from tapper.manifest import TABLE_NAME, entries_in_subfolders
from tapper.tables import as_csv, read_table


class Collection:
    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        self._table = self.folder / TABLE_NAME
        self._numbers = itertools.count(1)
        if self.folder.is_file():
            raise DataError(f"{folder} is a file; name a folder for the recordings")
        if self._table.exists():
            table = read_table(self._table, "file")
            self._columns, self._delimiter = table.columns, table.delimiter
        else:
            # A table hides the subfolders' labels, so it starts with them.
            self._columns, self._delimiter = ["file", "label", "group"], ","
            rows = [[entry.name, entry.label, entry.group] for entry in entries_in_subfolders(self.folder)]
            write_whole(self._table, as_csv([self._columns, *rows]).encode())

    def add(self, recording: Recording, **cells: object) -> str:
        """Saves the recording under a new name, which it returns. `cells` fill its row of the table."""
        stem = (
            re.sub(r"\W+", "-", f"{cells.get('group', '')} {cells.get('label', '')}").strip("-")[:60] or "tap"
        )
        names = (f"taps/{stem}-{number:05}.wav" for number in self._numbers)
        name = next(name for name in names if not (self.folder / name).exists())
        write_recording(self.folder / name, recording)
        cells = {"file": name, **cells}
        self._widen([column for column, cell in cells.items() if column not in self._columns and cell != ""])
        row = as_csv([[cells.get(column, "") for column in self._columns]], self._delimiter).encode()
        with self._table.open("a+b") as table:
            table.seek(-1, 2)
            table.write(row if table.read(1) in b"\r\n" else b"\n" + row)
        return name

    def relabel(self, name: str, label: str) -> None:
        self._widen([] if "label" in self._columns else ["label"])
        rows = read_table(self._table, "file").rows
        for row in rows:
            if row[self._columns.index("file")] == name:
                row[self._columns.index("label")] = label
        self._rewrite(rows)

    def _widen(self, columns: list[str]) -> None:
        if columns:
            rows = read_table(self._table, "file").rows
            self._columns = self._columns + columns
            self._rewrite([row + [""] * len(columns) for row in rows])

    def _rewrite(self, rows: list[list[str]]) -> None:
        title = read_table(self._table, "file").title
        write_whole(self._table, (title + as_csv([self._columns, *rows], self._delimiter)).encode())
