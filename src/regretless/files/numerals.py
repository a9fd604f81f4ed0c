"""Numbers as people and spreadsheets spell them."""

import math
import re
import unicodedata
from collections.abc import Iterable
from itertools import islice

ABSENT = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "nat", "null", "none", "-"})
EVIDENCE = 200  # how many numbers vote on the decimal mark
TRUTH = {"true": 1.0, "false": 0.0}
CURRENCIES = "$€£¥₹"
CURRENCY = re.compile(rf"^([-+]?)[{CURRENCIES}] ?| ?[{CURRENCIES}]$")


def _pattern(mark: str, grouping: str) -> re.Pattern[str]:
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{grouping} '\u2019]\d{{3}})+"
    digits = rf"(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+"
    return re.compile(rf"[-+]?(?:(?:{digits})(?:e[-+]?\d+)?|inf|infinity)", re.ASCII)


SPELLINGS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
TO_PLAIN = {
    ".": str.maketrans("", "", ", '\u2019"),
    ",": str.maketrans(",", ".", ". '\u2019"),
}


def is_absent(word: str) -> bool:
    return word.lower() in ABSENT


def read_number(word: str, mark: str) -> float:
    """What `word` spells if the decimal mark is `mark`, or NaN.

    >>> read_number("1.234,5", ","), read_number("1,234.5", "."), read_number("1,5", ".")
    (1234.5, 1234.5, nan)
    """
    word = word.lower()
    if not word.isascii():
        word = unicodedata.normalize("NFKC", word).replace("\u2212", "-")
    amount = CURRENCY.sub(r"\1", word, count=1) if "$" in word or not word.isascii() else word
    if SPELLINGS[mark].fullmatch(amount):
        return float(amount.translate(TO_PLAIN[mark]))
    return TRUTH.get(word, math.nan)


def marks_that_fit(word: str) -> list[str]:
    """The decimal marks with which `word` is a number."""
    return [mark for mark in SPELLINGS if not math.isnan(read_number(word, mark))]


def shown_mark(words: Iterable[str]) -> str | None:
    """The decimal mark of most of the `words` that can be read with only one."""
    marked = islice((word for word in words if "," in word or "." in word), EVIDENCE)
    votes = [marks[0] for word in marked if len(marks := marks_that_fit(word.strip())) == 1]
    return max(SPELLINGS, key=votes.count) if votes else None
