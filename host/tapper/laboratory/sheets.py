"""Changing cells in a laboratory's table, which keeps its title, delimiter and other columns."""

from collections.abc import Mapping

from tapper.files import write_whole
from tapper.tables import Table, as_csv


def update_cells(table: Table, changes: Mapping[int, Mapping[str, object]]) -> None:
    """`changes` is by line number, then by column. A column that is missing is added."""
    names = dict.fromkeys(name for cells in changes.values() for name in cells)
    added = [name for name in names if name not in table.columns]
    columns = table.columns + added
    rows = [
        [changes.get(line, {}).get(n, cell) for n, cell in zip(columns, row + [""] * len(added), strict=True)]
        for line, row in zip(table.lines, table.rows, strict=True)
    ]
    write_whole(table.path, (table.title + as_csv([columns, *rows], table.delimiter)).encode())
