"""Small files that stand for a great deal: stray cells, and text that is stored once."""

import re
import struct
import zipfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from made_up_tables import ods_blanks, ods_words, opendocument
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

from thorndike.core import InputError, limits
from thorndike.data.readers.headers import Request
from thorndike.data.table import read_table

NAMES = ["id", "choice", "reward"]
ROWS = [["a", "L", "1"], ["a", "R", "0"]] * 50


def cells(path, **options):
    return [
        row
        for row in read_table(path, Request(NAMES, **options)).select(NAMES).to_numpy().tolist()
        if any(row)
    ]


def xlsx(folder, change=lambda xml: xml, sheet="Data", **more_cells):
    """The table, with more cells on one of two sheets, and a change to all of the XML."""
    book = openpyxl.Workbook()
    book.active.title = "Notes"
    table = book.create_sheet("Data")
    for row in [NAMES, *ROWS]:
        table.append(row)
    for address, value in more_cells.items():
        book[sheet][address] = value
    book.save(folder / "plain.xlsx")
    with zipfile.ZipFile(folder / "plain.xlsx") as old:
        parts = {member: change(old.read(member).decode()) for member in old.namelist()}
    return archive(folder / "a.xlsx", parts)


def archive(path, parts):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
        for member, content in parts.items():
            new.writestr(member, content)
    return path


@pytest.mark.parametrize("address", ["Z1048576", "A1048576", "XFD1048576", "XFD5000"])
def test_a_cell_far_outside_the_table_is_named(tmp_path, address):
    with pytest.raises(InputError, match=f"the cell {address} of the sheet Data"):
        cells(xlsx(tmp_path, **{address: "x"}))


def test_of_two_stray_cells_the_farther_is_named(tmp_path):
    with pytest.raises(InputError, match="XFD2 "):
        cells(xlsx(tmp_path, XFD2=1, E2000=1))


@pytest.mark.parametrize("address", ["Z5000", "XFD1"])
def test_a_stray_cell_that_costs_little_is_passed_over(tmp_path, address):
    assert cells(xlsx(tmp_path, **{address: "x"})) == ROWS


def test_a_stray_cell_on_a_sheet_that_is_not_read_does_no_harm(tmp_path):
    path = xlsx(tmp_path, sheet="Notes", A1=1, XFD1048576=1)
    assert cells(path, sheet="data") == ROWS
    with pytest.raises(InputError, match="XFD1048576 of the sheet Notes"):
        cells(path)


@pytest.mark.parametrize(
    "change",
    [
        lambda xml: re.sub('dimension ref=".*?"', 'dimension ref="A1"', xml),
        lambda xml: re.sub(r'<c r="\w+"', "<c", xml),
        lambda xml: re.sub(r'<row r="\w+"', "<row", xml),
    ],
    ids=["false dimensions", "cells with no address", "rows with no number"],
)
def test_a_stray_cell_is_found_however_it_is_written(tmp_path, change):
    with pytest.raises(InputError, match="A1048576"):
        cells(xlsx(tmp_path, change, A1048576=1))


@pytest.mark.parametrize("empty", ['<c r="XFD1048576" s="0"/>', '<c r="XFD1048576"></c>'])
def test_false_dimensions_and_cells_with_only_a_style_are_nothing(tmp_path, empty):
    def change(xml):
        xml = re.sub('dimension ref=".*?"', 'dimension ref="A1:XFD1048576"', xml)
        return xml.replace(
            "</row></sheetData>", f'</row><row r="1048576">{empty}</row></sheetData>'
        )

    assert cells(xlsx(tmp_path, change)) == ROWS


def test_a_workbooks_shared_text_counts_each_time_it_is_used(tmp_path, monkeypatch):
    def shared(xml):
        entry = f'<Override PartName="/xl/sharedStrings.xml" ContentType="{SHARED_STRINGS}"/>'
        xml = xml.replace("</Types>", f"{entry}</Types>")
        return re.sub(r't="inlineStr"><is><t>a</t></is>', 't="s"><v>0</v>', xml)

    path = xlsx(tmp_path, shared)
    with zipfile.ZipFile(path) as old:
        parts = {member: old.read(member) for member in old.namelist()}
    texts = f'<sst xmlns="{SHEET_MAIN_NS}"><si><t>{"x" * 30_000}</t></si></sst>'
    archive(path, parts | {"xl/sharedStrings.xml": texts})
    assert cells(path)[0][0] == "x" * 30_000
    monkeypatch.setattr(limits, "DATA_BYTES", 2_000_000)
    with pytest.raises(InputError, match="'id' repeats long text"):
        cells(path)
    archive(path, parts | {"xl/sharedStrings.xml": texts.replace("x" * 30_000, "x" * 300_000)})
    monkeypatch.setattr(limits, "free_memory", lambda: 50e6)
    with pytest.raises(InputError, match="GB is free"):
        cells(path)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (
            [(1_048_574, ods_blanks(3)), ods_blanks(25) + ods_words("x")],
            "Z1048576 of the sheet R&D",
        ),
        ([(5_000, ods_words("a")), ods_blanks(16_383) + ods_words("x")], "XFD5002 of the sheet"),
        ([(10**6, ods_words("a", repeats=1_000))], "GB is free"),
        ([(10**4, ods_words("a" * 10**5))], "GB is free"),
    ],
)
def test_what_opendocument_repeats_counts_each_time(tmp_path, monkeypatch, rows, message):
    monkeypatch.setattr(limits, "free_memory", lambda: 1e9)
    with pytest.raises(InputError, match=message):
        cells(opendocument(tmp_path / "a.ods", [ods_words(*NAMES), *rows]))


def test_a_stray_cell_of_the_old_excel_format(tmp_path, repository):
    content = (repository / "tests/fixtures/error-cell.xls").read_bytes()
    error_cell = struct.pack("<4H", 0x205, 8, 2, 2)  # the record's kind, length, row and column
    assert content.count(error_cell) == 1
    moved = content.replace(error_cell, struct.pack("<4H", 0x205, 8, 65_535, 255))
    (tmp_path / "a.xls").write_bytes(moved)
    with pytest.raises(InputError, match="IV65536"):
        cells(tmp_path / "a.xls")


def parquet(folder, long_column, kind=None, **options):
    columns = dict(zip(NAMES, zip(*ROWS * 10, strict=True), strict=True))
    columns[long_column] = pa.array(["short"] * 300 + ["x" * 100_000] * 700, kind)
    pq.write_table(pa.table(columns), folder / "a.parquet", compression="zstd", **options)
    return folder / "a.parquet"


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"row_group_size": 100},
        {"kind": pa.large_binary()},
        {"kind": pa.dictionary(pa.int32(), pa.string())},
        {"use_dictionary": False},
        {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"},
        {"use_dictionary": False, "column_encoding": "DELTA_LENGTH_BYTE_ARRAY"},
    ],
    ids=str,
)
def test_a_long_cell_that_parquet_repeats_is_refused_if_it_is_wanted(tmp_path, options):
    with pytest.raises(InputError, match="'choice' has cells of up to 100,000 bytes"):
        cells(parquet(tmp_path, "choice", **options))
    assert cells(parquet(tmp_path, "note", **options)) == ROWS * 10


def test_a_parquet_column_of_lists_is_refused(tmp_path):
    pd.DataFrame({"id": [["a"]], "choice": 1, "reward": 1}).to_parquet(tmp_path / "a.parquet")
    with pytest.raises(InputError, match="'id' holds lists"):
        cells(tmp_path / "a.parquet")


@pytest.mark.parametrize("index", ["id", "note", ["id", "note"]])
def test_a_parquet_tables_index_is_a_column_like_any_other(tmp_path, index):
    frame = pd.DataFrame(ROWS, columns=NAMES).assign(note="x")
    frame = frame.astype({"reward": "Int64"}).astype({"reward": "category"})
    frame.set_index(index).to_parquet(tmp_path / "a.parquet")
    assert cells(tmp_path / "a.parquet") == ROWS
