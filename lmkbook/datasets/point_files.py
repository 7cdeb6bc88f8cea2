"""Label files that hold one shape each: `.pts` and WebMorph's `.tem`."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lmkbook.arrays import FloatArray
from lmkbook.errors import InputError


def read_text(path: Path) -> str:
    """The text of a label file, which must be UTF-8."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text; save the file as UTF-8") from error


def parse_number(text: str, place: str) -> float:
    """A coordinate, with a decimal point or comma. An empty or "NaN" one is a hidden point."""
    text = text.strip()
    if text.lower() in ("", "na", "n/a", "#n/a", "null"):
        return math.nan
    try:
        value = float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        value = math.inf
    if math.isinf(value):
        raise InputError(f"{place}: {text!r} is not a number")
    return value


def read_pts(path: Path) -> FloatArray:
    """The (points, 2) array of a `.pts` file, exactly as written."""
    lines = _lines(path)
    for i, (_, line) in enumerate(lines):
        if count := re.fullmatch(r"n_points\s*:?\s*(\d+)\s*\{?", line, re.IGNORECASE):
            rows = [(number, text) for number, text in lines[i + 1 :] if text[0] not in "{}#"]
            if len(rows) > int(count[1]):
                raise InputError(
                    f"{path}, line {rows[int(count[1])][0]}: more than {count[1]} points"
                )
            return _parse_points(path, rows, int(count[1]), lines[-1][0])
    raise InputError(f"{path}, line 1: a .pts file starts with 'version: 1' and 'n_points: N'")


def read_tem(path: Path) -> FloatArray:
    """The (points, 2) array of a `.tem` file. The line definitions after them are not needed."""
    lines = _lines(path)
    if not lines or not lines[0][1].isdecimal():
        raise InputError(f"{path}, line 1: a .tem file starts with its number of points")
    return _parse_points(path, lines[1:], int(lines[0][1]), lines[-1][0])


def read_pts_names(path: Path, count: int) -> tuple[str, ...]:
    """The names of a file's points: those on its "# names:" line or else numbers."""
    if listed := re.search(r"^# names:(.*)$", read_text(path), re.MULTILINE):
        if len(names := tuple(listed[1].split())) != count:
            raise InputError(
                f"{path}, line {len(_lines(path))}: {len(names)} names for {count} points"
            )
        return names
    return tuple(map(str, range(count)))


def format_pts(shape: FloatArray, names: Sequence[str]) -> str:
    """The text of a `.pts` file that reads back the same. Names follow the closing brace."""
    numbered = list(names) == list(map(str, range(len(names))))
    rows = "".join(f"{x:.2f} {y:.2f}\n" for x, y in shape + is_ibug(names))
    note = "" if numbered else f"# names: {' '.join(names)}\n"
    return f"version: 1\nn_points: {len(shape)}\n{{\n{rows}}}\n{note}"


def is_ibug(names: Sequence[str]) -> bool:
    """Whether a `.pts` file of these points counts pixels from one, as iBUG's 68 do."""
    return len(names) == 68 and all(map(str.isdecimal, names))


def _lines(path: Path) -> list[tuple[int, str]]:
    numbered = enumerate(read_text(path).splitlines(), start=1)
    return [(number, line.strip()) for number, line in numbered if line.strip()]


def _parse_points(path: Path, rows: list[tuple[int, str]], count: int, last: int) -> FloatArray:
    points = []
    for number, text in rows[:count]:
        place, fields = f"{path}, line {number}", re.split(r"[,;]?\s+|;", text)
        if len(fields) != 2:
            raise InputError(f"{place}: expected 'x y', found {text[:40]!r}")
        points.append([parse_number(field, place) for field in fields])
    if len(points) < count or not count:
        raise InputError(
            f"{path}, line {last}: the file ends after {len(points)} of {count} points"
        )
    return np.array(points)
