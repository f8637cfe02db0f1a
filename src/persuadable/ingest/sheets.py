"""Reads a delimited file or a workbook: detects its encoding, delimiter and header row.

`expected_names` holds the normalised column names that identify the header row.
"""

import csv
import io
import itertools
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

import charset_normalizer
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from persuadable.errors import ConfigurationError, InputError
from persuadable.ingest.rows import ERROR_COLUMN
from persuadable.text import format_names, normalise_name

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
DELIMITERS = ",;\t|"
HEADER_SEARCH_ROWS = 50
CHUNK_ROWS = 50_000

csv.field_size_limit(2**30)


@dataclass(frozen=True)
class Header:
    row_index: int
    names: list[str]
    match_count: int


class TruncatedRow(list[str]):
    """The last line of a file that ends inside a quoted value."""


@dataclass(frozen=True)
class Sheet:
    names: list[str]
    rows: Iterator[list[str]]
    delimiter: str | None


def find_header(rows: list[list[str]], expected_names: Collection[str]) -> Header:
    """The first row that matches the most `expected_names`, or else the first full-width row."""
    cell_counts = [sum(bool(cell.strip()) for cell in row) for row in rows]
    match_counts = [
        len({normalise_name(cell) for cell in row} & set(expected_names)) for row in rows
    ]
    if not any(cell_counts):
        return Header(0, [], 0)
    if any(match_counts):
        # A lone cell is a title, unless a lone value follows it.
        is_title = [
            count == 1 and next_count != 1
            for count, next_count in zip(cell_counts, [*cell_counts[1:], 0], strict=True)
        ]
        row_index = max(range(len(rows)), key=lambda i: (match_counts[i], not is_title[i]))
    else:
        modal_count = Counter(count for count in cell_counts if count).most_common(1)[0][0]
        row_index = next(index for index, count in enumerate(cell_counts) if count >= modal_count)
    return Header(row_index, _deduplicate_names(rows[row_index]), match_counts[row_index])


def _deduplicate_names(cells: list[str]) -> list[str]:
    """Numbers repeated names, which `RawTable.find_column` then rejects as ambiguous."""
    occurrences: Counter[str] = Counter()
    names = []
    for number, cell in enumerate(cells, start=1):
        name = " ".join(cell.split()) or f"(column {number})"
        occurrences[name.lower()] += 1
        count = occurrences[name.lower()]
        names.append(name if count == 1 else f"{name} (repeat {count})")
    return names


def find_dialect(sample: str, expected_names: Collection[str]) -> tuple[str, Header]:
    def parse_header(delimiter: str) -> Header:
        rows = csv.reader(io.StringIO(sample, newline=""), delimiter=delimiter)
        return find_header(list(itertools.islice(rows, HEADER_SEARCH_ROWS)), expected_names)

    headers = {delimiter: parse_header(delimiter) for delimiter in DELIMITERS}
    return max(headers.items(), key=lambda item: (item[1].match_count, len(item[1].names)))


def read_delimited(path: Path, expected_names: Collection[str]) -> Sheet:
    with pa.input_stream(str(path)) as stream:
        content = stream.read()
    matches = charset_normalizer.from_bytes(
        content, threshold=100, cp_isolation=ENCODINGS, preemptive_behaviour=False
    )
    # Nearly any bytes are valid Windows-1252, so it ranks last whatever its score.
    decoded = min(matches, key=lambda match: ENCODINGS.index(match.encoding), default=None)
    if decoded is None or "\0" in (text := str(decoded)).partition("\n")[0]:
        raise InputError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    delimiter, header = find_dialect(text[: 2**20], expected_names)

    def iterate_rows() -> Iterator[list[str]]:
        lines = io.StringIO(text, newline="")
        reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=True)
        last_valid_line = 0
        try:
            for row in itertools.islice(reader, header.row_index + 1, None):
                last_valid_line = reader.line_num
                yield row
        except csv.Error as error:
            if reader.line_num == last_valid_line + 1 and not lines.read():
                last_line = text.rstrip("\r\n").rpartition("\n")[2]
                yield TruncatedRow(next(csv.reader([last_line], delimiter=delimiter)))
                return
            raise InputError(
                f"{path} has a stray quote on or after line {last_valid_line + 1} ({error}). "
                'Close the quote, or double it ("") inside a quoted value.'
            ) from None

    return Sheet(header.names, iterate_rows(), delimiter)


def read_workbook(path: Path, expected_names: Collection[str], sheet: str | None) -> Sheet:
    try:
        workbook = CalamineWorkbook.from_path(path)
    except CalamineError as error:
        raise InputError(f"{path} is not a readable workbook ({error}). Save it again.") from None
    if sheet is not None and sheet not in workbook.sheet_names:
        raise ConfigurationError(
            f'{path} has no sheet "{sheet}". It has {format_names(workbook.sheet_names)}.'
        )
    tables = {}
    for name in workbook.sheet_names if sheet is None else [sheet]:
        cells = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python()
        rows = [[_format_cell(cell) for cell in row] for row in cells]
        tables[name] = (find_header(rows[:HEADER_SEARCH_ROWS], expected_names), rows)
    max_match_count = max(header.match_count for header, _ in tables.values())
    candidates = [
        name for name, (header, _) in tables.items() if header.match_count == max_match_count
    ]
    if max_match_count and len(candidates) > 1:
        raise ConfigurationError(
            f"{path} has the columns on sheets {format_names(candidates)}. Choose one with `sheet`."
        )
    header, rows = tables[candidates[0]]
    return Sheet(header.names, iter(rows[header.row_index + 1 :]), None)


def _format_cell(cell: object) -> str:
    is_exact_integer = isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15
    return f"{cell:.0f}" if is_exact_integer else str(cell)


def to_table(sheet: Sheet) -> pa.Table:
    """Text columns, plus an error for each row whose cells do not align with the header."""
    width = len(sheet.names)
    schema = pa.schema(dict.fromkeys([*sheet.names, ERROR_COLUMN], pa.string()))

    def align_row(row: list[str]) -> list[str | None]:
        surplus = row[width:] if len(row) >= width else row
        error = None
        if isinstance(row, TruncatedRow):
            error = "the file ends inside a quoted value"
        elif len(row) != width and "".join(surplus).strip():
            error = f"the row has {len(row)} values, but the header has {width}"
        return [*row[:width], *[None] * (width - len(row)), error]

    chunks = [schema.empty_table()]
    while rows := [align_row(row) for row in itertools.islice(sheet.rows, CHUNK_ROWS)]:
        chunks.append(pa.table(list(map(list, zip(*rows, strict=True))), schema=schema))
    return pa.concat_tables(chunks)
