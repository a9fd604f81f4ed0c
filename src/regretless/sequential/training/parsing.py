"""The grammar of Vowpal Wabbit and LIBSVM lines.

    label [importance] [tag]|namespace[:scale] name[:value] ... |namespace ...
    label [qid:N] index:value ... [# comment]

Each step returns a fault, which is 0 if all is well, and a position: on a fault, that of the word.
"""

import math

from regretless.base.arrays import Floats, Ints
from regretless.kernel import kernel
from regretless.kernel.jit import compiled_in_place
from regretless.sequential.training.examples import MAX_VALUE, TOO_LARGE, Slots
from regretless.sequential.training.tokens import (
    BAR,
    COLON,
    SPACE,
    Bytes,
    byte_at,
    ends_word,
    hash_bytes,
    name_end,
    read_digits,
    read_name,
    read_number,
)

NEWLINE, RETURN, HASH, QUOTE, Q, I, D = b"\n\r#'qid"  # noqa: E741
START, LINE, TAG_START, TAG_END = range(4)  # what is noted of each row
LABEL, IMPORTANCE = range(2)

BAD_LABEL, BAD_IMPORTANCE, BASE, NO_BAR, BAD_VALUE, NO_NAME, BAD_PAIR, LARGE = range(1, 9)
FAULTS = {
    BAD_LABEL: "is not a number, as a label must be. Labels with costs, actions or several "
    "classes, and examples of several lines, are not supported.",
    BAD_IMPORTANCE: "is not an importance, which is a number of at least 0. "
    "A tag must start with ' or touch the bar.",
    BASE: "follows the label and its importance. A base prediction is not supported, "
    "and a tag must be last and start with ' or touch the bar.",
    NO_BAR: "starts a line with no | before its features. The file may be cut off.",
    BAD_VALUE: "has no finite number after its colon. Write a category as name=value.",
    NO_NAME: "has no name before its colon. Anonymous features are not supported.",
    BAD_PAIR: "is not index:value with a whole number for an index.",
    LARGE: TOO_LARGE,
}


@kernel
def _ends_line(byte: int) -> bool:
    return (byte == NEWLINE) | (byte == RETURN)


@kernel
def _skip_spaces(text: Bytes, at: int) -> int:
    while byte_at(text, at) <= SPACE and not _ends_line(byte_at(text, at)):
        at += 1
    return at


@kernel
def _word_end(text: Bytes, at: int) -> int:
    while not ends_word(byte_at(text, at)):
        at += 1
    return at


@kernel
def _read_vw_head(text: Bytes, start: int, notes: Ints, heads: Floats, row: int) -> tuple[int, int]:
    at, field = start, 0
    while byte_at(text, at) != BAR:
        if _ends_line(byte_at(text, at)):
            return NO_BAR, start
        end = _word_end(text, at)
        following = _skip_spaces(text, end)
        is_quoted = byte_at(text, at) == QUOTE
        if byte_at(text, following) == BAR and (following == end or is_quoted):
            notes[TAG_START, row], notes[TAG_END, row] = at + is_quoted, end
        elif field > IMPORTANCE:
            return BASE, at
        else:
            number, _ = read_number(text, at)
            if math.isnan(number) or (field == IMPORTANCE and number < 0):
                return BAD_LABEL + field, at
            if abs(number) > MAX_VALUE:
                return LARGE, at
            heads[field, row] = number
            field += 1
        at = following
    return 0, at


@kernel
def _read_libsvm_head(text: Bytes, at: int, heads: Floats, row: int) -> tuple[int, int]:
    if byte_at(text, name_end(text, at)) != COLON:
        number, end = read_number(text, at)
        if not abs(number) <= MAX_VALUE:
            return BAD_LABEL if math.isnan(number) else LARGE, at
        heads[LABEL, row] = number
        at = _skip_spaces(text, end)
    is_query = byte_at(text, at) == Q and byte_at(text, at + 1) == I and byte_at(text, at + 2) == D
    if is_query and byte_at(text, at + 3) == COLON:
        _, end, _ = read_digits(text, at + 4, 0)
        if end > at + 4 and byte_at(text, end) <= SPACE:
            return 0, end
    return 0, at


@kernel
def _read_features(
    text: Bytes, at: int, is_vw: bool, mask: int, slots: Slots, values: Floats, count: int
) -> tuple[int, int, int]:
    namespace, scale = 0, 1.0
    while True:
        start = at = _skip_spaces(text, at)
        byte = byte_at(text, at)
        if _ends_line(byte) or (byte == HASH and not is_vw):
            return 0, at, count
        is_namespace = byte == BAR
        if is_namespace:
            slot, is_index = 0, False
            at = name_end(text, start + 1)
            namespace = hash_bytes(text, start + 1, at, 0) if at > start + 1 else 0
        else:
            slot, at, is_index = read_name(text, start, namespace, mask)
        has_value = byte_at(text, at) == COLON
        if not (is_vw or (is_index and has_value and at > start)):
            return BAD_PAIR, start, count
        value = 1.0
        if has_value:
            if at == start + is_namespace:
                return NO_NAME, start, count
            value, at = read_number(text, at + 1)
            if not abs(value if is_namespace else value * scale) <= MAX_VALUE:
                return BAD_VALUE if math.isnan(value) else LARGE, start, count
        if is_namespace:
            scale = value
        else:
            slots[count], values[count] = slot, value * scale
            count += 1


@compiled_in_place
def parse(
    text: Bytes, is_vw: bool, mask: int, slots: Slots, values: Floats, notes: Ints, heads: Floats
) -> tuple[int, int, int, int]:
    """Fill the arrays. Returns the fault, its position, and the lines and rows that were read.

    Each array needs room for one more than half as many entries as `text` has bytes.
    """
    at = line = row = count = notes[START, 0] = 0
    while at < len(text):
        at = _skip_spaces(text, at)
        if not _ends_line(byte_at(text, at)) and byte_at(text, at) != HASH:
            notes[LINE, row] = line
            notes[TAG_START, row] = notes[TAG_END, row] = 0
            heads[LABEL, row], heads[IMPORTANCE, row] = math.nan, 1.0
            if is_vw:
                fault, at = _read_vw_head(text, at, notes, heads, row)
            else:
                fault, at = _read_libsvm_head(text, at, heads, row)
            if not fault:
                fault, at, count = _read_features(text, at, is_vw, mask, slots, values, count)
            if fault:
                return fault, at, line, row
            row += 1
            notes[START, row] = count
        while not _ends_line(byte_at(text, at)):
            at += 1
        at += 1
        if at < len(text) and byte_at(text, at - 1) == RETURN and byte_at(text, at) == NEWLINE:
            at += 1
        line += 1
    return 0, at, line, row
