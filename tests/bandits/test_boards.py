"""A board must find what a look at every score finds, whatever the lines."""

import math

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from regretless.bandits.boards import MOST_ARMS_SCANNED, blank_board
from regretless.bandits.contract import plain_turn
from regretless.bandits.leaders import leader

# Few values, so that lines often coincide, cross exactly at a level, or differ by one rounding.
OFFSETS = [-2.0, -1.0, math.nextafter(-1.0, 0), -0.5, 0.0]
SLOPES = [0.0, 0.25, 0.5, 1.0]


@given(st.sampled_from([1, 13, MOST_ARMS_SCANNED, MOST_ARMS_SCANNED + 1, 150]), st.integers(0, 999))
def test_the_highest_line_is_found_with_all_its_ties(arms, seed):
    rng, board, level = np.random.default_rng(seed), blank_board(arms, -2.0), 0.0
    offsets, slopes, arm = np.full(arms, -2.0), np.zeros(arms), 0
    for round in range(1, 60):
        arm = int(arm if rng.random() < 0.3 else rng.integers(arms))
        offsets[arm], slopes[arm] = rng.choice(OFFSETS), rng.choice(SLOPES)
        board.draw(arm, offsets[arm], slopes[arm])
        level += rng.choice([0, 0, 0.25])
        scores, turn = slopes * level + offsets, plain_turn(round, seed)
        lead, rest = board.highest(turn, level)
        assert lead == leader(turn, scores)
        assert scores[lead.arm] == scores.max()
        assert lead.ties == (scores == scores.max()).sum()
        assert (scores[scores < lead.top] <= rest).all()
        arm = lead.arm
