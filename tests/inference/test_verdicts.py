import numpy as np
import pytest

import regretless as rl

EVEN = {"a": 0.5, "b": 0.5}


def ab_log(rows=4000, rates=(0.1, 0.2), share=0.5, seed=0):
    rng = np.random.default_rng(seed)
    is_b = rng.random(rows) < share
    reward = 1.0 * (rng.random(rows) < np.where(is_b, rates[1], rates[0]))
    return {"arm": np.where(is_b, "b", "a"), "reward": reward}


def picked(log, rows):
    return {name: column[rows] for name, column in log.items()}


def test_every_way_to_give_probabilities_agrees_with_the_referee():
    log = ab_log(share=0.3)
    referee = rl.Referee(["a", "b"])
    for arm, reward in zip(*log.values(), strict=True):
        referee.observe(arm, reward, [0.7, 0.3])
    wanted = referee.verdict()
    chances = {"p_a": np.full(4000, 0.7), "p_b": np.full(4000, 0.3)}
    for result in (
        rl.verdict(log, split={"a": 70, "b": 30}),
        rl.verdict(log | chances),
        rl.verdict(log | {"probability": np.where(log["arm"] == "a", 0.7, 0.3)}),
    ):
        assert (result.winner, result.decided_at) == ("b", wanted.decided_at)
        np.testing.assert_allclose(result.lower, wanted.lower)


def test_decided_at_is_the_first_row_with_a_winner():
    log = ab_log()
    row = rl.verdict(log, split=EVEN).decided_at
    assert rl.verdict(picked(log, slice(row)), split=EVEN).winner == "b"
    assert rl.verdict(picked(log, slice(row - 1)), split=EVEN).winner is None


def test_a_log_sorted_by_arm_is_refused_unless_it_has_times():
    log = ab_log(rates=(0.12, 0.1))
    order = log["arm"].argsort(kind="stable")
    with pytest.raises(ValueError, match="arm a was played far more often.*sorted by arm"):
        rl.verdict(picked(log, order), split=EVEN)
    timed = picked(log | {"time": np.arange(4000)}, order)
    assert rl.verdict(timed, split=EVEN).to_dict() == rl.verdict(log, split=EVEN).to_dict()


def test_a_broken_split_is_refused():
    with pytest.raises(ValueError, match="split is broken"):
        rl.verdict(ab_log(100_000, share=0.48), split=EVEN)


def test_visitors_who_keep_their_arm_count_once():
    log = ab_log(200) | {"user_id": np.arange(200)}
    sticky = picked(log, np.r_[:200, :200])
    with pytest.raises(ValueError, match="Visitors return and keep their arm"):
        rl.verdict(sticky, split=EVEN)
    once = rl.verdict(sticky, split=EVEN, columns={"id": "user_id"}, skip_bad_rows=True)
    assert (once.decisions, once.skipped) == (200, 200)
    redrawn = ab_log(400) | {"user_id": np.arange(400) % 200}
    assert rl.verdict(redrawn, split=EVEN).decisions == 400


def test_rewards_need_a_stated_range():
    log = ab_log()
    log["reward"] *= 40
    with pytest.raises(ValueError, match="reward 40 at row.*--reward-range"):
        rl.verdict(log, split=EVEN)
    [lead] = rl.verdict(log, split=EVEN, reward_range=(0, 40)).pairs
    assert (lead.arm, lead.other) == ("b", "a")
    assert 0 < lead.low < 4 < lead.high


def test_a_winner_that_lapses_is_not_named():
    first, then = ab_log(1000, (0.1, 0.4)), ab_log(1000, (0.4, 0.1), seed=1)
    result = rl.verdict({key: np.r_[first[key], then[key]] for key in first}, split=EVEN)
    assert (result.winner, result.decided_at) == (None, None)
    assert "the evidence has weakened since" in repr(result)


def test_a_retired_arm_need_not_be_beaten():
    log = ab_log() | {"p_a": np.full(4000, 0.5), "p_b": np.full(4000, 0.5), "p_c": np.zeros(4000)}
    assert "--retired" in rl.verdict(log).notes[0]
    assert rl.verdict(log, retired=["c"]).winner == "b"


def test_three_arms_need_all_their_probabilities():
    log = {"arm": list("abca"), "reward": [0, 1, 0, 1], "probability": [0.5, 0.25, 0.25, 0.5]}
    assert rl.verdict(log).decisions == 4
    with pytest.raises(ValueError, match="needs every arm's probability"):
        rl.verdict(log | {"probability": [0.5, 0.25, 0.25, 0.6]})


def test_the_plot_ends_at_the_bounds(tmp_path):
    result = rl.verdict(ab_log(), split=EVEN)
    low, high = result.plot(tmp_path / "bounds.svg").axes[0].lines[:2]
    assert low.get_ydata()[-1] == pytest.approx(100 * result.pairs[0].low)
    assert high.get_ydata()[-1] == pytest.approx(100 * result.pairs[0].high)
