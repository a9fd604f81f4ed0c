import gzip
import subprocess
import sys
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from regretless.files import formats
from regretless.files.sheet import read_batches, read_sheet

CLEAN = "day,arm,gain\n2024-01-30,007,1234.5\n2024-01-31,café,0.25\n2024-02-01,007,-3\n"
SEMICOLONS = CLEAN.replace(",", ";")
SAME_TABLE = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "  "),
    "padded": CLEAN.replace(",", " , "),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "thousands points": SEMICOLONS.replace(".", ",").replace("1234", "1.234"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "title": "Sales report\n\n" + CLEAN,
    "padded title": "Sales report,,\n,,\n" + CLEAN,
    "notes": "# from: shop, till 2\nExported,2024-03-01\n" + CLEAN,
    "sep line": "sep=;\n" + SEMICOLONS,
    "blank rows": CLEAN.replace("\n", "\n\n  \n,,\n"),
    "bare separators": CLEAN + ",,\n, ,\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "pandas index": ",{}\n0,{}\n1,{}\n2,{}\n".format(*CLEAN.split()),
    "header case": CLEAN.replace("day,arm,gain", "Day,A_R-M ,GAIN"),
    "decomposed accents": CLEAN.replace("é", "e\u0301"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
}


@pytest.fixture(params=["row by row", "in bulk"])
def read(request, tmp_path, monkeypatch):
    """Read this content from a file, by the path for small files or that for large ones."""
    if request.param == "in bulk":
        monkeypatch.setattr(formats, "LARGE_BYTES", 0)

    def read_content(content, name="it's [1].csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_sheet(tmp_path / name)

    return read_content


def assert_is_the_table(sheet):
    assert (sheet.rows, len(sheet.names)) == (3, 3)
    assert sheet.numbers("gain").tolist() == [1234.5, 0.25, -3]
    codes, words = sheet.labels("arm")
    assert (codes.tolist(), words) == ([0, 1, 0], ["007", "café"])
    days = [datetime(2024, 1, 30), datetime(2024, 1, 31), datetime(2024, 2, 1)]
    assert sheet.times("day").tolist() == days
    assert (sheet.kind("day"), sheet.kind("gain")) == ("time", "number")


@pytest.mark.parametrize("variant", SAME_TABLE)
def test_a_file_reads_the_same_however_it_was_saved(read, variant):
    assert_is_the_table(read(SAME_TABLE[variant]))


def test_other_sources_read_the_same(read, tmp_path):
    frame = pd.DataFrame(
        {
            "day": pd.to_datetime(["2024-01-30", "2024-01-31", "2024-02-01"]),
            "arm": ["007", "café", "007"],
            "gain": [1234.5, 0.25, -3],
        }
    )
    zoned = frame.assign(day=frame.day.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"))
    with pd.ExcelWriter(tmp_path / "a.xlsx") as workbook:
        pd.DataFrame(columns=["About"]).to_excel(workbook, sheet_name="cover", index=False)
        frame.to_excel(workbook, sheet_name="table", startrow=2)
    for source in (frame, zoned.set_index("day"), frame.to_dict("list"), tmp_path / "a.xlsx"):
        assert_is_the_table(read_sheet(source))
    lines = frame.to_json(orient="records", lines=True, date_format="iso")
    assert_is_the_table(read(lines, "a.jsonl"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "Row 3 .* 3 values"),
        ("a,b\n1,2\n3,4,5\n6,7,8\n9,1,2\n", "Row 3 .* 3 values"),
        ("a,b,c\n1,2\n3,4,5\n6,7,8\n", "Row 2 .* 2 values"),
        ("a,b,c\n1,2,3\n\n4,5", "Row 4 .* cut off"),
        ('a,b\n1,2\n3,"x', "Row 3 .* quote"),
        ("a,b,a\n1,2,3\n", "Columns 1 and 3 .* 'a'"),
        ("a,b\nx,1\ny,2\nTotal,3\n", "totals"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "cut off"),
    ],
)
def test_a_broken_file_is_refused_by_place(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


@pytest.mark.parametrize("cell", ["oops", "", "NA", "inf", "1e999", "1_0", "+-1", '"1,5"'])
@pytest.mark.parametrize("above", [2, 300])
def test_a_bad_number_is_refused_by_place(read, cell, above):
    sheet = read("Title\n\na,b\n" + "x,0.5\n" * above + f"x,{cell}\nx,2.5\n")
    assert sheet.kind("b") == "number"
    with pytest.raises(ValueError, match=f"row {above + 4}, column 'b'"):
        sheet.numbers("b")


def test_a_fault_far_down_is_found(read):
    with pytest.raises(ValueError, match="Row 302 "):
        read("a,b\n" + "x,1\n" * 300 + "x\nx,1\n")
    with pytest.raises(ValueError, match="Line 301 "):
        read('{"a": 1}\n' * 300 + '{"a": ', "a.jsonl")


def test_what_first_appears_far_down_is_kept(read):
    sheet = read("a,b,c\n" + "y,1,\n" * 300 + "x,2.5,word\n,NA,word\n")
    assert sheet.labels("a").words == ["y", "x"]
    assert sheet.labels("a").codes[-3:].tolist() == [0, 1, -1]
    np.testing.assert_equal(sheet.numbers("b", missing=True)[-3:], [1, 2.5, np.nan])
    assert sheet.kind("c") == "text"
    assert read('{"a": 1}\n' * 300 + '{"b": "x"}\n', "a.jsonl").labels("b").words == ["x"]


@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\r"])
def test_line_breaks_inside_values(read, line_break):
    value = f"x{line_break}1,y"
    sheet = read("a,b\n" + f'1,"{value}"\n  \n' * 3)
    assert (sheet.rows, sheet.labels("b").words) == (3, [value])


def test_truth_and_gaps(read):
    values = read("a,b\nx,TRUE\nx,false\nx,\nx,n/a\n").numbers("b", missing=True)
    np.testing.assert_equal(values, [1, 0, np.nan, np.nan])


def test_a_comma_that_could_be_either_mark_is_refused(read):
    with pytest.raises(ValueError, match="row 2, .* ambiguous"):
        read("a;b\nx;1,234\ny;2,500\n").numbers("b")
    assert read("a;b\n0,5;1,234\n1;2,500\n").numbers("b").tolist() == [1.234, 2.5]
    assert read("a;b\n0,5;1.234\n1;2.500\n").numbers("b").tolist() == [1234, 2500]


def test_a_first_row_of_numbers_is_data(read):
    assert read("0.5,1\n2,3\n").numbers("column 1").tolist() == [0.5, 2]
    assert read("0,1\n1,1\n0,1\n").rows == 3
    assert read("0,1,2\n0.5,0.5,0.5\n").names == ["0", "1", "2"]


@pytest.mark.parametrize(
    "spelling",
    [
        "2024-01-31 14:30",
        "2024-01-31T14:30:00Z",
        "2024-01-31T16:30:00+02:00",
        "2024-01-31 14:30:00 UTC",
        "2024/01/31 14:30:00",
        "31.01.2024 14:30",
        "1/31/24 2:30 pm",
        "31-Jan-2024 14:30",
        "January 31st, 2024 2:30PM",
        "Wed, 31 Jan 2024 09:30:00 -0500",
        "1706711400",
        "1706711400000",
        "45322.6041666667",
    ],
)
def test_spellings_of_a_time(read, spelling):
    assert read(f'a,t\nx,"{spelling}"\n').times("t").tolist() == [datetime(2024, 1, 31, 14, 30)]


def test_day_and_month_are_never_guessed(read):
    sheet = read("t,a\n01/02/2024,x\n03/02/2024,x\n")
    with pytest.raises(ValueError, match="row 2, .* day first"):
        sheet.times("t")
    assert sheet.times("t", day_first=True)[0] == np.datetime64("2024-02-01")
    assert sheet.times("t", day_first=False)[0] == np.datetime64("2024-01-02")
    assert read("t,a\n01/02/2024,x\n13/02/2024,x\n").times("t")[0] == np.datetime64("2024-02-01")
    for other in ("02/13/2024", "2024-02-30", "soon"):
        with pytest.raises(ValueError, match="row 4, .* not a date"):
            read(f"t,a\n13/02/2024,x\n14/02/2024,x\n{other},x\n").times("t")


def test_finding_columns():
    sheet = read_sheet({"Click Rate": [1], "a": [1], "A": [2], "x_y": [1], "xy": [1]})
    assert (sheet.find("none", "click_rate"), sheet.find("A")) == ("Click Rate", "A")
    assert sheet.find("none") is None
    with pytest.raises(ValueError, match="Did you mean 'Click Rate'"):
        sheet.column("clik rate")
    with pytest.raises(ValueError, match="Both"):
        sheet.find("X-Y")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ({"a": [1, 2], "b": [1]}, "'b' has 1 values"),
        ({"a": 1}, "flat list"),
        ([1, 2], "not list"),
        ("nowhere.csv", "no such file"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "name of its own"),
    ],
)
def test_what_is_no_table_is_refused(source, message):
    with pytest.raises(ValueError, match=message):
        read_sheet(source)


def test_batches_cover_the_file_and_keep_its_places(tmp_path):
    (tmp_path / "a.csv").write_text("a,b\n" + "".join(f"{n},x\n" for n in range(25)))
    batches = list(read_batches(tmp_path / "a.csv", cells=30))
    assert np.concatenate([batch.numbers("a") for batch in batches]).tolist() == list(range(25))
    assert batches[-1].place(batches[-1].rows - 1, "a").startswith("row 26,")
    assert len(batches) > 1


def test_a_small_file_loads_no_large_library(tmp_path):
    (tmp_path / "a.csv").write_text(CLEAN, encoding="utf-8")
    script = (
        "import sys; from regretless.files.sheet import read_sheet;"
        "read_sheet(sys.argv[1]).times('day');"
        "assert not {'duckdb', 'pandas', 'pyarrow', 'numba', 'narwhals'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "a.csv"], check=True)


CELLS = ["1", "2.5", "-1e3", "", " ", " 4 ", "NA", "x", '"a,b"', '"a\nb"', '"q""q"', "true", "'=1"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.lists(st.sampled_from(CELLS), min_size=2, max_size=3), max_size=4),
    st.sampled_from(["\n", "\r\n"]),
)
def test_bulk_reading_equals_reading_row_by_row(tmp_path, monkeypatch, rows, line_end):
    lines = ["a,b", *["1,2.5"] * 120, *map(",".join, rows)]
    (tmp_path / "a.csv").write_bytes(line_end.join(lines).encode())

    def reading(large_bytes):
        monkeypatch.setattr(formats, "LARGE_BYTES", large_bytes)
        found = []
        try:
            sheet = read_sheet(tmp_path / "a.csv")
            found += [(sheet.kind(name), *sheet.labels(name)) for name in sheet.names]
            found += [sheet.numbers(name, missing=True) for name in sheet.names]
        except ValueError as error:
            found.append(str(error))
        return found

    np.testing.assert_equal(reading(0), reading(10**9))


def test_amounts_may_carry_one_currency_sign(read):
    sheet = read("a;b;c\n$1,234.50;1.234,5 €;£1\n-$2;-2 €;€2\n")
    assert sheet.numbers("a").tolist() == sheet.numbers("b").tolist() == [1234.5, -2]
    with pytest.raises(ValueError, match="'€2' at row 3, column 'c'.* another currency"):
        sheet.numbers("c")


@pytest.mark.parametrize("days", [3, 60, 366])
def test_days_of_a_month_are_not_taken_for_years(days):
    words = pd.date_range("2024-01-01", periods=days).strftime("%b-%d").tolist()
    with pytest.raises(ValueError, match="'Jan-01' at row 0.* is not a date"):
        read_sheet({"day": words}).times("day")


PLAIN_CELLS = ["1", "-2.5e3", "0.1234567890123456789", "", "x", '"a,b"', '"7"', '""', "nan", "'=1"]
ODD_CELLS = [*CELLS, '"a"b', 'a"b', '"a', ' "a"', " '=1", "1_0", "inf", "#", "Total", "é", "\x0c"]


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.lists(st.sampled_from(PLAIN_CELLS), min_size=2, max_size=2), max_size=4),
    st.lists(st.lists(st.sampled_from(ODD_CELLS), min_size=1, max_size=3), max_size=2),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_reading_in_batches_equals_reading_row_by_row(tmp_path, plain, odd, line_end):
    lines = ["a,b", *["1,2.5"] * 101, *map(",".join, plain + odd)]
    (tmp_path / "a.csv").write_bytes(line_end.join(lines).encode())

    def texts(sheet, name):
        labels = sheet.labels(name)
        return labels.spread(np.array(labels.words, object), "")

    def reading(read, column):
        try:
            return np.concatenate([column(sheet) for sheet in list(read(tmp_path / "a.csv"))])
        except ValueError as error:
            return str(error)

    for column in (lambda sheet: texts(sheet, "a"), lambda sheet: sheet.numbers("b", missing=True)):
        whole = reading(lambda path: [read_sheet(path)], column)
        np.testing.assert_equal(reading(lambda path: read_batches(path, cells=100), column), whole)
