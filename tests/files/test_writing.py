import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from regretless.files import formats, writing
from regretless.files.escaping import guarded, unguarded
from regretless.files.sheet import read_batches, read_sheet
from regretless.files.writing import write_sheet

WORDS = ["=1+1", "@a", "-a", "+1+1", "\t=1", "'=1", "007", " padded ", 'a,"b"\nc', "NA", "Total"]


@pytest.fixture(params=[0, 10**9], ids=["in bulk", "row by row"])
def either_writer(request, monkeypatch):
    monkeypatch.setattr(writing, "LARGE_CELLS", request.param)


@pytest.mark.parametrize("name", ["a.csv", "a.TSV", "a.csv.gz", "a.jsonl", "a [1].parquet"])
@pytest.mark.usefixtures("either_writer")
def test_a_table_reads_back_unchanged(tmp_path, monkeypatch, name):
    monkeypatch.setattr(formats, "PARQUET_BATCHES", 1)
    words = [*WORDS[::-1], None]
    numbers = np.append(np.random.default_rng(0).normal(size=len(WORDS)), np.nan)
    times = np.datetime64("2024-01-01", "us") + np.arange(len(words)) * 1_000_001
    write_sheet(tmp_path / name, {"=word": words, "number": numbers, "time": times})
    sheet = read_sheet(tmp_path / name)
    assert sheet.names == ["=word", "number", "time"]
    assert sheet.labels("=word").words == words[:-1]
    assert sheet.labels("=word").codes[-1] == -1
    np.testing.assert_equal(sheet.numbers("number", missing=True), numbers)
    np.testing.assert_equal(sheet.times("time"), times)
    batches = [batch.times("time") for batch in read_batches(tmp_path / name, cells=15)]
    np.testing.assert_equal(np.concatenate(batches), times)


@pytest.mark.usefixtures("either_writer")
def test_no_cell_is_a_formula(tmp_path):
    write_sheet(tmp_path / "a.csv", {"=word": WORDS})
    with (tmp_path / "a.csv").open(newline="") as file:
        assert not any(cell[0] in "=+-@\t\r" for [cell] in csv.reader(file))


@given(st.text("'=-1 a\t\u0301"))
def test_the_guard_can_always_be_undone(text):
    assert unguarded(guarded(text)) == text


@pytest.mark.parametrize(
    ("name", "columns"),
    [("a.csv", {"a": [1], "b": [1, 2]}), ("a.jsonl", {"a": [np.inf]}), ("a.xlsx", {"a": [1]})],
)
def test_a_refusal_leaves_the_old_file(tmp_path, name, columns):
    (tmp_path / name).write_text("old")
    with pytest.raises(ValueError):
        write_sheet(tmp_path / name, columns)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_bulk_writing_gives_the_same_cells(tmp_path, monkeypatch):
    count = 5000
    bits = np.random.default_rng(0).integers(0, 0x7FF << 52, count)
    columns = {
        "x": bits.view(np.float64),
        "X": -np.arange(count),
        'it\'s, "short"': np.linspace(0, 1, count, dtype=np.float32),
        "truth": np.arange(count) % 2 == 0,
        "mixed": ["=a", 1, None, 2.5, "#1"] * (count // 5),
        "late": [None] * (count - 1) + ["x"],
        "day": np.where(np.arange(count) % 9, np.datetime64("2024-01-01"), np.datetime64("NaT")),
    }
    tables = []
    for large in (0, 10**9):
        monkeypatch.setattr(writing, "LARGE_CELLS", large)
        write_sheet(tmp_path / "a.csv", columns)
        with (tmp_path / "a.csv").open(newline="") as file:
            header, *rows = csv.reader(file)
        tables.append([header, *([float(row[0]), *row[1:]] for row in rows)])
    assert tables[0] == tables[1]


def test_an_input_is_known_under_another_name(tmp_path):
    (tmp_path / "a.csv").write_text("a")
    (tmp_path / "b.csv").hardlink_to(tmp_path / "a.csv")
    with pytest.raises(ValueError, match="would overwrite"):
        writing.refuse_overwriting(tmp_path / "b.csv", {"a": [1]}, tmp_path / "a.csv")
