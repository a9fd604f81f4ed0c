"""The compiled parser against a plain one, on well-formed, damaged and random lines."""

import math
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regretless.sequential.training import lines

NUMBER = re.compile(rb"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
PIECES = [
    *(
        b" ",
        b" ",
        b" ",
        b"|",
        b" |",
        b":",
        b"\n",
        b"\r\n",
        b"\r",
        b"\t",
        b"#",
        b"'",
        b"\0",
        b"\xff",
    ),
    *(b"1", b"-1", b"0.5", b"e", b"E-3", b".", b"+", b"a", b"nan", b"qid:3", b"e99", b"9" * 25),
    *(b"\n1 |", b"\n1 ", b" 7:2.5", b" 12:1e-2", b" w", b" |n:2 "),
]


def number(word):
    if not NUMBER.fullmatch(word) or abs(float(word)) > 1e30:
        raise ValueError
    return float(word)


def plain_vw(line):
    head, *spaces = line.split(b"|")
    words = head.split()
    if words and (not head.endswith(b" ") or words[-1].startswith(b"'")):
        words.pop()
    numbers = [number(word) for word in words]
    if not spaces or len(numbers) > 2 or min(numbers[1:], default=0) < 0:
        raise ValueError
    values = []
    for space in spaces:
        namespace, *features = space.split(b" ")
        scale = plain_value(namespace, 1)
        values += [plain_value(word, scale) for word in features if word]
    return [*numbers, *[math.nan, 1][len(numbers) :]], values


def plain_value(word, scale):
    name, colon, value = word.partition(b":")
    if colon and not (name and NUMBER.fullmatch(value) and abs(float(value) * scale) <= 1e30):
        raise ValueError
    return float(value) * scale if colon else scale


def plain_libsvm(line):
    words = line.partition(b" #")[0].split()
    label = math.nan if b":" in words[0] else number(words.pop(0))
    if words and re.fullmatch(rb"qid:\d+", words[0]):
        words.pop(0)
    if not all(re.match(rb"\d+:", word) for word in words):
        raise ValueError
    return [label, 1], [plain_value(word, 1) for word in words]


def parsed(text, is_vw=True):
    [examples] = lines.line_examples([text + b"\n"], "text", is_vw, 2**20 - 1)
    return examples


def assert_agrees(text, is_vw):
    expected = []
    for line_number, line in enumerate((text + b"\n").splitlines(), 1):
        line = re.sub(rb"[\0- ]", b" ", line).lstrip()
        if not line or line.startswith(b"#"):
            continue
        try:
            expected.append((plain_vw if is_vw else plain_libsvm)(line))
        except ValueError:
            with pytest.raises(ValueError, match=f"at line {line_number} of"):
                parsed(text, is_vw)
            return
    examples = parsed(text, is_vw)
    starts, slots, values = examples.features
    assert len(examples.labels) == len(expected)
    assert (slots[: starts[-1]] < 2**20).all()
    for row, (head, features) in enumerate(expected):
        found = [examples.labels[row], examples.importances[row]]
        found += values[starts[row] : starts[row + 1]].tolist()
        assert found == pytest.approx(head + features, rel=1e-15, abs=1e-250, nan_ok=True)


@pytest.mark.parametrize("is_vw", [True, False])
def test_random_pieces(is_vw):
    random = np.random.default_rng(0)
    for _ in range(5000):
        pieces = random.integers(len(PIECES), size=random.integers(8))
        start = [b"", b"1 |" if is_vw else b"1 "][random.integers(2)]
        assert_agrees(start + b"".join(PIECES[piece] for piece in pieces), is_vw)


@settings(max_examples=200)
@given(st.binary(max_size=30), st.booleans())
def test_random_bytes(text, is_vw):
    assert_agrees(text, is_vw)
    assert_agrees(b"1 | " + text, is_vw)


@given(st.floats(-1e30, 1e30), st.sampled_from(["{!r}", "{:.30f}", "{:.7E}", "{:+.3g}"]))
def test_numbers(value, spelling):
    assert_agrees(f"1 | a:{spelling.format(value)}".encode(), True)


@pytest.mark.parametrize("text", [b"|\n" * 999 + b"|", b"|" + b" a" * 999])
def test_the_densest_text_fits(text):
    assert_agrees(text, True)


def test_names_and_namespaces_decide_slots():
    examples = parsed(b"1 2 'x | a 7 007 |n a 7 |m a |n a\n1 y| a")
    a, seven, padded, n_a, n_seven, m_a, again = examples.features.slots[:7]
    assert (seven, padded, again) == (7, 7, n_a)
    assert len({a, seven, n_a, n_seven, m_a}) == 5
    assert examples.tags() == ["x", "y"]


def test_words_spread_evenly_over_the_slots():
    words = b" ".join(b"user%d" % number for number in range(100_000))
    used = len(set(parsed(b"1 | " + words).features.slots[:100_000]))
    assert used == pytest.approx(2**20 * -math.expm1(-100_000 / 2**20), abs=300)


@pytest.mark.parametrize(
    "line", ["1:2:0.5 | a", "1,2 | a", "shared | a", "1 1 0.5 | a", "1 | city:paris", "1 | :2", "1"]
)
def test_unsupported_syntax_is_refused_by_line(line):
    with pytest.raises(ValueError, match="at line 3 of"):
        parsed(f"1 | a\n\n{line}".encode())


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_blocks_change_nothing(tmp_path, monkeypatch, line_end, encoding):
    monkeypatch.setattr(lines, "BLOCK_BYTES", 7)
    text = line_end.join(f"{number} | é:{number}" for number in range(1, 30))
    (tmp_path / "a").write_bytes(text.encode(encoding))
    batches = lines.line_examples(lines.read_blocks(str(tmp_path / "a")), "a", True, 255)
    found = [(label, one.place(row)) for one in batches for row, label in enumerate(one.labels)]
    assert found == [(number, f"line {number} of a") for number in range(1, 30)]
