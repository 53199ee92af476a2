"""Read a table of numbers from a CSV file, as loggers, spreadsheets and people write one."""

import csv
import math
import re
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np

from scream_ros.arrays import Array
from scream_ros.errors import ScreamError

MAX_BYTES = 2**30
PROBE_LINES = 2000  # the separator, the header and the decimal mark are judged from these
SEPARATORS = "\t;|, "  # the first wins a tie: "0,5;1,5" has two numbers either way
MISSING = {"", "-", "na", "n/a", "#n/a", "null", "none"}
TIME_NAMES = ("time", "__time", "t", "timestamp", "stamp")
SECONDS = {
    **dict.fromkeys(["s", "sec", "secs", "seconds"], 1.0),
    **dict.fromkeys(["ms", "msec", "millis", "milliseconds"], 1e-3),
    **dict.fromkeys(["us", "µs", "usec", "micros", "microseconds"], 1e-6),
    **dict.fromkeys(["ns", "nsec", "nanos", "nanoseconds"], 1e-9),
}
NUMBER = re.compile(r"[-+−]?(\d[\d.,]*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
DECIMAL_COMMA = re.compile(r"[-+−]?(?![1-9]\d{0,2},\d{3}$)\d*,\d+([eE][-+]?\d+)?")  # not 1,234
COMMENT = re.compile(r"#(?![A-Z/0]+[!?]?$)")  # but not a spreadsheet's #DIV/0!
NAME_AND_UNIT = re.compile(r"(_*[^_].*?)(?:[ _]*[(\[_](\w+)[)\]]?)?")


@dataclass(frozen=True)
class Table:
    """Named columns of numbers; an empty cell is NaN."""

    path: Path
    names: tuple[str, ...]
    values: Array  # (rows, columns); NaN for text too, which column() refuses
    faults: dict[int, str]  # by column: its first cell that is no number
    units: dict[str, str]  # by name: the word beneath it, if the file has a row of units

    def column(self, name: str) -> Array:
        """Return the column called `name`, in any letter case."""
        found = [i for i, own in enumerate(self.names) if own == name] or [
            i for i, own in enumerate(self.names) if _plain(own) == _plain(name)
        ]
        if len(found) != 1:
            count = "several columns" if found else "no column"
            raise ScreamError(f"{self.path}: {count} named {name!r} among {', '.join(self.names)}")
        if found[0] in self.faults:
            raise ScreamError(f"{self.path}: {self.faults[found[0]]}")
        return self.values[:, found[0]]

    def time(self, name: str | None = None) -> Array:
        """Return the time column in seconds, honouring its unit, as in `time (ms)`."""
        name = name or self.time_name() or "time"
        return self.column(name) * (self.time_unit(name) or 1.0)

    def time_name(self) -> str | None:
        """The column whose name says that it is the time."""
        stems = {own: _name_and_unit(own)[0] for own in sorted(self.names, key=len)}
        usual = (*TIME_NAMES, *(unit for unit in SECONDS if len(unit) > 3), "ms")
        return next((own for wanted in usual for own in stems if stems[own] == wanted), None)

    def time_unit(self, name: str) -> float | None:
        """The seconds in one unit of a column, if the file says."""
        stem, unit = _name_and_unit(name)
        unit = unit or self.units.get(_plain(name), "")
        if stem in TIME_NAMES and unit and unit not in SECONDS:
            raise ScreamError(f"{self.path}: {name!r} must be in s, ms, us or ns")
        return SECONDS.get(unit or stem)


def read_table(path: str | Path) -> Table:
    """Read a CSV file with a header row; raise ScreamError with the cause if it is none."""
    path = Path(path)
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ScreamError(f"{path}: larger than the limit of 1 GiB; export a part of it")
        with path.open(encoding="utf-8-sig") as lines:
            probe = list(islice(lines, PROBE_LINES))
            separator = max(SEPARATORS, key=lambda s: sum(map(_numbers, _split(probe, s))))
            rows = list(_split(probe, separator))
            return _parse(path, rows, _split(chain(probe, lines), separator))
    except OSError as error:
        raise ScreamError(f"{path}: {error.strerror}") from error
    except (UnicodeDecodeError, csv.Error) as error:
        raise ScreamError(f"{path}: not a CSV file in UTF-8 ({error})") from error


def _parse(path: Path, probe: list[list[str]], rows: Iterator[list[str]]) -> Table:
    header = _find_header(path, probe)
    names = [cell.strip().lstrip("#%").strip() for cell in probe[header]]
    comma = any(DECIMAL_COMMA.fullmatch(cell.strip()) for row in probe[header:] for cell in row)
    values = array("d")
    faults: dict[int, str] = {}
    for line, row in islice(enumerate(rows, 1), header + 1, None):
        if not row or COMMENT.match(row[0]):
            continue
        try:
            numbers = [_number(cell, comma) if cell else math.nan for cell in row[: len(names)]]
        except ValueError:
            if not _numbers(row):  # units, a repeated header or a closing remark
                continue
            numbers = [math.nan] * min(len(row), len(names))
            for i, cell in enumerate(row[: len(names)]):
                try:
                    numbers[i] = _number(cell.replace("−", "-"), comma)
                except ValueError:
                    if cell.strip().lower() not in MISSING and i not in faults:
                        faults[i] = (
                            f"line {line}: {cell!r} under {names[i]!r} is not a plain number; "
                            f"write it like 1234{',' if comma else '.'}5"
                        )
        if len(row) > len(names) and _numbers(row[len(names) :]):  # words there are remarks
            raise ScreamError(f"{path}: line {line} has more numbers than the {len(names)} names")
        if any(row):
            values.extend(numbers + [math.nan] * (len(names) - len(numbers)))
    table = np.frombuffer(values).reshape(-1, len(names))
    named = [i for i, name in enumerate(names) if name]
    faults = {named.index(i): fault for i, fault in faults.items() if i in named}
    below = [cell.strip("[]() ").lower() for cell in probe[header + 1]]
    units = dict(zip(map(_plain, names), below)) if _is_units(probe[header + 1]) else {}
    if probe[header][0] == "%time" and any(name.startswith("field") for name in names):
        units["time"] = "ns"  # as `rostopic echo -p` writes it
    return Table(path, tuple(names[i] for i in named), table[:, named], faults, units)


def _find_header(path: Path, rows: list[list[str]]) -> int:
    """Find the row of words that names most of the columns which hold numbers further down."""
    data = [i for i, row in enumerate(rows) if _numbers(row)]
    if not data:
        raise ScreamError(f"{path}: holds no numbers")
    columns = {j for i in data for j, cell in enumerate(rows[i]) if NUMBER.fullmatch(cell.strip())}
    named = {
        i: sum(bool(cell.strip()) for j, cell in enumerate(row) if j in columns)
        for i, row in enumerate(rows[: data[len(data) // 2]])
        if not _numbers(row) and {cell.strip().lower() for cell in row} - MISSING - {"nan"}
    }
    if not named:
        raise ScreamError(f"{path}: needs a row of column names above the numbers")
    most = max(named.values())
    header = min(i for i in named if named[i] == most)
    for i in range(header + 1, min(i for i in data if i > header)):
        if named.get(i) == most and not _is_units(rows[i]):
            header = i  # what stood above it was a title
    return header


def _is_units(row: list[str]) -> bool:
    return not _numbers(row) and any(cell.strip("[]() ").lower() in SECONDS for cell in row)


def _split(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    if separator == " ":
        lines = (line.strip().lstrip("# ") for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _numbers(row: list[str]) -> int:
    return sum(bool(NUMBER.fullmatch(cell.strip())) for cell in row)


def _number(cell: str, decimal_comma: bool) -> float:
    # Beside decimal commas a point may group thousands, so it is made unreadable.
    return float(cell.replace(".", "?").replace(",", ".") if decimal_comma else cell)


def _plain(name: str) -> str:
    return " ".join(name.lower().split())


def _name_and_unit(name: str) -> tuple[str, str]:
    parts = NAME_AND_UNIT.fullmatch(_plain(name))
    return (parts[1], parts[2] or "") if parts else (name, "")
