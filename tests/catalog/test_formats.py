import csv
import json
from io import BytesIO, StringIO

import openpyxl
import pyarrow.parquet
from hypothesis import given
from hypothesis import strategies as st

from lookalike.catalog.tables.delimited import SEPARATORS
from lookalike.catalog.tables.formats import read_table
from lookalike.catalog.tables.table import TableError

HEADER = ["id", "image", "title"]


def as_csv(rows, separator=","):
    csv.writer(text := StringIO(), delimiter=separator).writerows([HEADER, *rows])
    return text.getvalue().encode()


def as_json_lines(rows):
    return "\n".join(json.dumps(dict(zip(HEADER, row, strict=True))) for row in rows).encode()


def as_parquet(rows):
    columns = dict(zip(HEADER, zip(*rows, strict=True), strict=True))
    pyarrow.parquet.write_table(pyarrow.table(columns), file := BytesIO())
    return file.getvalue()


def as_xlsx(rows, id_format="General"):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet()
    for row in [["Spring export"], [], HEADER, *rows]:
        sheet.append(row)
    sheet["A4"].number_format = id_format
    book.save(file := BytesIO())
    return file.getvalue()


def cells(content):
    table = read_table(content, {"id", "image"})
    assert table.header == HEADER
    return [line.cells + [""] * (3 - len(line.cells)) for line in table.lines]


texts = st.sampled_from(["0108775015", "NA", "1e5", "null"]) | st.text('a1 ,;|\t"\né', max_size=6)
rows = st.lists(st.lists(texts.map(str.strip), min_size=3, max_size=3).filter(any), min_size=1)


@given(rows, st.sampled_from(SEPARATORS))
def test_whatever_a_csv_writer_writes_is_read_back(rows, separator):
    assert cells(as_csv(rows, separator)) == rows


@given(rows, st.sampled_from([as_json_lines, as_parquet, as_xlsx]))
def test_every_format_keeps_its_text(rows, write):
    assert cells(write(rows)) == rows


@given(
    st.lists(st.sampled_from(["a", "b c", "d, e", "f,g", ""]), min_size=3, max_size=3).filter(any)
)
def test_an_unquoted_comma_never_shifts_a_cell(row):
    [line] = read_table(f"id,image,title\n{','.join(row)}".encode(), {"image"}).lines
    assert line.fault or line.cells == row


@given(
    st.sampled_from([as_csv, as_json_lines, as_parquet, as_xlsx]), st.integers(0, 3000), st.binary()
)
def test_damage_gives_a_table_or_a_plain_error(write, place, noise):
    content = write([["1", "a.jpg", "A hat"]] * 9)
    place %= len(content)
    try:
        assert read_table(content[:place] + noise + content[place + len(noise) :], {"image"}).header
    except TableError as error:
        assert error.message


def test_numbers_are_read_as_they_were_shown():
    assert cells(as_xlsx([[108775015, "a", 9.5]], "0000000000")) == [["0108775015", "a", "9.5"]]
    assert cells(as_parquet([[7.0, ["a", "b"], float("nan")]])) == [["7", "a\nb", ""]]
    assert cells(b'{"id": 1e5, "image": null, "title": 9.50}') == [["1e5", "", "9.50"]]


def test_a_bad_json_line_fails_alone():
    table = read_table(b'{"id": "1"}\n{"id": \n{"ID": "3"}', {"id"})
    assert [line.fault or line.cells for line in table.lines] == [["1"], "not a JSON object", ["3"]]


def test_a_feed_with_tabs_needs_no_quoting():
    assert cells(b'id\timage\ttitle\n1\ta\t"Nina" dress') == [["1", "a", '"Nina" dress']]


@given(st.text("aé€™É£ü“”…", min_size=1).map(str.strip), st.integers(1, 60))
def test_valid_utf8_is_utf8_at_any_length(title, count):
    table = read_table(as_csv([["1", "a.jpg", title]] * count), {"image"})
    assert (table.lines[-1].cells[2], table.legacy_encoding) == (title, "")


def test_a_byte_order_mark_under_a_blank_line_is_not_part_of_the_header():
    assert cells("\n\ufeffid,image,title\n1,a,b".encode()) == [["1", "a", "b"]]
