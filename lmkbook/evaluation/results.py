"""Tidy tables of results: one row for each measurement."""

import csv
import html
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from lmkbook.errors import InputError
from lmkbook.files import BUNDLED, replacing

Row = dict[str, Any]
RESULTS = BUNDLED / "data" / "results"


class Table:
    """Rows that share their columns. `table["name"]` is a column, as an array."""

    def __init__(self, rows: Iterable[Row]) -> None:
        self.rows = list(rows)
        self.columns = list(dict.fromkeys(name for row in self.rows for name in row))

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __getitem__(self, column: str) -> np.ndarray:
        return np.array([row[column] for row in self.rows])

    def where(self, **values: Any) -> "Table":
        """The rows that have these values."""
        return Table(row for row in self if all(row[k] == value for k, value in values.items()))

    def select(self, *columns: str) -> "Table":
        """Only these columns."""
        return Table({column: row[column] for column in columns} for row in self)

    def spread(self, value: str, *by: str) -> "Table":
        """The mean, lowest and highest of `value` over the rows that agree in the `by` columns."""
        groups: dict[tuple, list[float]] = {}
        for row in self:
            groups.setdefault(tuple(row[column] for column in by), []).append(row[value])
        return Table(
            {**dict(zip(by, key)), value: float(np.mean(each)), "low": min(each), "high": max(each)}
            for key, each in groups.items()
        )

    def write(self, path: Path) -> None:
        """Save as CSV, with six significant digits."""
        with replacing(path) as scratch, scratch.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, lineterminator="\n").writerows(self._cells(6))

    def _cells(self, digits: int = 3) -> list[list[str]]:
        def text(value: Any) -> str:
            return f"{value:.{digits}g}" if isinstance(value, float) else str(value)

        return [self.columns] + [[text(row.get(c, "")) for c in self.columns] for row in self]

    def __repr__(self) -> str:
        cells = self._cells()
        widths = [max(map(len, column)) for column in zip(*cells)]
        return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)

    def _repr_html_(self) -> str:
        lines = (
            "".join(f'<{tag} style="text-align:left">{html.escape(cell)}</{tag}>' for cell in row)
            for tag, row in zip(["th"] + ["td"] * len(self), self._cells())
        )
        return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"


def load_results(name: str, folder: str | os.PathLike[str] = RESULTS) -> Table:
    """Read a table of our own run, such as "rapp_summary", or of yours in `folder`."""
    path = Path(folder, f"{name}.csv")
    if not path.is_file():
        known = ", ".join(sorted(file.stem for file in Path(folder).glob("*.csv")))
        raise InputError(f"there is no table {name!r}; there are: {known}")
    with path.open(newline="", encoding="utf-8") as file:
        return Table(
            {key: _value(text) for key, text in row.items()} for row in csv.DictReader(file)
        )


def _value(text: str) -> int | float | str:
    for kind in int, float:
        with suppress(ValueError):
            return kind(text)
    return text
