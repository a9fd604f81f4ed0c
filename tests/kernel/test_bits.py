from hypothesis import given
from hypothesis import strategies as st

from regretless.kernel import compiled
from regretless.kernel.bits import MOST_BITS, count_bits, nth_bit


@compiled
def described(bits, n, width):
    return count_bits(bits), nth_bit(bits, n, width)


@given(st.sets(st.integers(0, MOST_BITS - 1), min_size=1))
def test_bits_behave_as_a_sorted_set(places):
    bits = sum(1 << place for place in places)
    for n, place in enumerate(sorted(places)):
        assert described(bits, n, max(places) + 1) == (len(places), place)
        assert nth_bit(bits, n, MOST_BITS) == place
