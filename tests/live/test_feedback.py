"""Rewards, keys, arms and contexts, on both stores."""

import itertools
import math

import numpy as np
import pytest
from live.helpers import play, state

import regretless as rl
from regretless.live.replica import Replica
from regretless.live.transaction import Transaction


def test_the_log_matches_a_plain_exp3_that_counts_open_decisions_at_the_default(create, clock):
    rate, explore, default = 0.05, 0.2, 2.0
    experiment = create(
        algorithm=rl.Exp3(rate=rate), explore=explore, reward_range=(0, 10), default_reward=default
    )
    random, losses, waiting = np.random.default_rng(0), np.zeros(3), []
    for _ in range(120):
        allowed = np.array([True, True, random.random() < 0.7])
        weights = np.exp(-rate * losses) * allowed
        expected = (1 - explore) * weights / weights.sum() + explore * allowed / allowed.sum()
        decision = experiment.choose(allowed=itertools.compress("abc", allowed))
        arm = "abc".index(decision.arm)
        assert decision.probabilities == pytest.approx(expected, abs=1e-12)
        assert decision.probability == decision.probabilities[arm]
        charges = (np.arange(3) == arm) / expected[arm] + ~allowed
        losses += (1 - default / 10) * charges
        waiting.append((decision, charges))
        if random.random() < 0.6:
            late, charges = waiting.pop(random.integers(len(waiting)))
            experiment.reward(late.id, reward := random.uniform(0, 10))
            losses += (default - reward) / 10 * charges


def test_a_late_reward_is_learned_with_the_round_and_note_of_its_decision(create):
    experiment = create(algorithm=None)
    learner, waiting = experiment.clerk.plan.new_learner(), []
    for round in range(1, 60):
        decision = experiment.choose()
        assert decision.probabilities == pytest.approx(0.5 * learner.distribution(round) + 0.5 / 3)
        arm = "abc".index(decision.arm)
        record = round, arm, decision.probability, learner.choose(round, False, arm)[2]
        learner.learn(*record, 1.0)
        waiting.append((decision, record))
        if round % 3 == 0:
            late, record = waiting.pop(0)
            experiment.reward(late, 1)
            learner.revise(*record, 1.0, 0.0)
    with experiment.clerk.current() as replica:
        assert rl.dumps(replica.learner) == rl.dumps(learner)


def test_arms_are_drawn_with_the_logged_probabilities(create, clock):
    experiment = create(explore=0.3)
    play(experiment, {"a": 0.1, "b": 0.5, "c": 0.9}, 20, size=200)
    log = experiment.log(include_open=True)
    for arm in "abc":
        chances = log[f"p_{arm}"]
        surplus = (log["arm"] == arm).sum() - chances.sum()
        assert abs(surplus) < 4 * math.sqrt((chances * (1 - chances)).sum())
        assert chances.min() >= 0.1 - 1e-12
    assert log["p_c"][-200:].mean() > 0.6


def test_a_reward_counts_once_and_only_a_correction_changes_it(create, clock):
    experiment, twin = create(), create(name="twin")
    decision = experiment.choose()
    assert not experiment.reward(decision.id, 1).repeated
    before = state(experiment)
    assert experiment.reward(decision, 1.0) == rl.Receipt(decision.id, 1.0, True, True)
    with pytest.raises(ValueError, match="already has the reward 1.*correction"):
        experiment.reward(decision.id, 0.25)
    assert state(experiment) == before

    assert not experiment.reward(decision.id, 0.25, correct=True).repeated
    assert experiment.reward(decision.id, 0.25, correct=True).repeated
    assert experiment.reward(decision.id, 1).repeated  # a retry that the correction overtook
    twin.reward(twin.choose().id, 0.25)
    assert experiment.choose().probabilities == pytest.approx(twin.choose().probabilities)
    assert experiment.report().rewards == 1
    assert experiment.log(include_open=True)["reward"].tolist() == [0.25, 0]


def test_a_reward_past_its_window_is_kept_and_does_not_count(create, clock):
    experiment, twin = create(), create(name="twin")
    first, second = experiment.choose_many(2)
    clock.now += 59.9
    assert experiment.reward(first.id, 1).counted
    twin.reward(twin.choose_many(2)[0].id, 1)
    clock.now += 0.1
    assert experiment.reward(second.id, 1) == rl.Receipt(second.id, 1.0, False, False)
    assert experiment.reward(second.id, 1) == rl.Receipt(second.id, 1.0, False, True)
    assert experiment.reward(first.id, 1).counted
    assert not experiment.reward(first.id, 0, correct=True).counted

    report, log = experiment.report(), experiment.log()
    assert (report.rewards, report.late_rewards, report.open_decisions) == (1, 2, 0)
    assert (log["reward"].tolist(), log["late_reward"].tolist()) == ([1, 0], [0, 1])
    assert (experiment.choose().probabilities == twin.choose().probabilities).all()


def test_a_worker_with_a_slow_clock_cannot_reopen_a_window(create, clock):
    experiment = create()
    decision = experiment.choose()
    clock.now += 61
    assert experiment.report().open_decisions == 0
    clock.now -= 30
    assert not experiment.reward(decision.id, 1).counted


def test_a_key_is_one_decision_and_can_be_rewarded(create, store):
    experiment = create()
    first, other, again = experiment.choose_many([17, "18", "17"])
    assert (again.id, again.repeated, first.repeated) == (first.id, True, False)
    assert other.id != first.id
    experiment.pause_arm(first.arm)
    later = rl.Experiment.open(store, "trial").choose("17")
    assert (later.id, later.arm, later.available) == (first.id, first.arm, False)
    assert experiment.reward(key=17, reward=1).id == first.id
    assert experiment.reward(first.id, 1).repeated
    assert (experiment.report().decisions, experiment.report().rewards) == (2, 1)


def test_arms_can_be_limited_paused_added_and_retired(create, clock):
    experiment = create(max_arms=4)
    assert experiment.choose(allowed=["c", "a"]).probabilities.tolist() == [0.5, 0, 0.5]
    assert experiment.choose(allowed=["b"]).probability == 1
    experiment.pause_arm("a")
    assert {decision.arm for decision in experiment.choose_many(60)} == {"b", "c"}
    with pytest.raises(ValueError, match="Every allowed arm is paused"):
        experiment.choose(allowed=["a"])
    experiment.resume_arm("a")
    old = experiment.choose(allowed=["c"])
    experiment.add_arm("d")
    experiment.add_arm("d")
    assert experiment.choose().probabilities[3] == pytest.approx(0.25)
    experiment.retire_arm("c")
    assert experiment.reward(old.id, 1).counted
    assert {decision.arm for decision in experiment.choose_many(90)} == {"a", "b", "d"}

    for change, arm, message in [
        (experiment.add_arm, "e", "max_arms of 4"),
        (experiment.add_arm, "c", "already an arm"),
        (experiment.resume_arm, "c", "retired"),
        (experiment.pause_arm, "z", "Unknown arm"),
    ]:
        with pytest.raises(ValueError, match=message):
            change(arm)
    experiment.pause_arm("a")
    experiment.retire_arm("b")
    with pytest.raises(ValueError, match="last active arm"):
        experiment.pause_arm("d")
    statuses = [arm["status"] for arm in experiment.report().arms]
    assert statuses == ["paused", "retired", "retired", "active"]


def test_a_context_is_logged_even_if_the_algorithm_ignores_it(create):
    experiment = create()
    experiment.choose(context={"mobile": True, "age": np.float32(0.5)})
    experiment.choose()
    experiment.choose(context={"age": 0.7, "city": "Oslo"})
    for context, message in [
        ({"age": math.nan}, "'age' must be a finite number"),
        ({"age": {1, 2}}, "numbers and text"),
        ({"story": "x" * 10**5}, "100,000 characters"),
        ({"city": "half of \ud83d"}, "surrogates"),
        ("Oslo", "list of numbers"),
    ]:
        with pytest.raises(ValueError, match=message):
            experiment.choose(context=context)
    log = experiment.log(include_open=True)
    assert (log["x_age"].tolist(), log["x_mobile"].tolist()) == ([0.5, 0, 0.7], [1, 0, 0])
    assert log["x_city"].tolist() == [None, None, "Oslo"]


def test_a_contextual_algorithm_learns_from_late_rewards_and_new_categories(create, store):
    experiment = create(["a", "b"], "lin-ucb", explore=0.2, max_arms=3)
    best, waiting = {"Oslo": "a", "Lima": "b", "Pune": "c"}, []
    for number in range(330):
        if number == 100:
            experiment.add_arm("c")
        city = list(best)[number % (2 if number < 100 else 3)]
        waiting.append((experiment.choose(context={"city": city}), city))
        if len(waiting) > 7 and (oldest := waiting.pop(0))[0].arm == best[oldest[1]]:
            experiment.reward(oldest[0], 1)
    for number, city in enumerate(best):
        assert experiment.choose(context={"city": city}).probabilities[number] > 0.8
    for context, message in [(None, "needs a context"), ([1.0], "Keep to one form")]:
        with pytest.raises(ValueError, match=message):
            experiment.choose(context=context)
    assert state(rl.Experiment.open(store, "trial")) == state(experiment)


def test_bad_requests_are_refused_and_change_nothing(create):
    experiment, other = create(), create(name="other")
    decision, foreign = experiment.choose(), other.choose()
    before = state(experiment)
    for call, message in [
        (lambda: experiment.reward(foreign.id, 1), "no decision with the id"),
        (lambda: experiment.reward("d99-00000000", 1), "no decision with the id"),
        (lambda: experiment.reward(1, 1), "no decision with the id"),
        (lambda: experiment.reward(key="nobody", reward=1), "for the key 'nobody'"),
        (lambda: experiment.reward(decision.id, 1, key="k"), "exactly one"),
        (lambda: experiment.reward(decision.id, 5), r"5.0 is outside the range \(0, 1\)"),
        (lambda: experiment.reward(decision.id, math.nan), "finite"),
        (lambda: experiment.reward(decision.id), "finite"),
        (lambda: experiment.reward_many({decision.id: 1, "x": 1}), "no decision"),
        (lambda: experiment.reward_many([decision.id]), "must be a dict"),
        (lambda: experiment.choose_many(["fine", ""]), "A key is"),
        (lambda: experiment.choose("a\0b"), "A key is"),
        (lambda: experiment.choose("k" * 257), "A key is"),
        (lambda: experiment.choose(allowed="ab"), "must be a list"),
        (lambda: experiment.choose(allowed=[]), "empty"),
        (lambda: experiment.choose(allowed=["z"]), "Unknown arm"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
        assert state(experiment) == before


def test_a_request_that_the_algorithm_fails_on_spoils_no_other(create, store, monkeypatch):
    experiment, learn = create(), Replica._reward

    def failing(replica, event):
        learn(replica, event)
        if event.reward == 0.13:
            raise ValueError("unlucky")

    monkeypatch.setattr(Replica, "_reward", failing)
    sent = zip(experiment.choose_many(3), [1, 0.13, 0.5], strict=True)
    group = [(Transaction.reward, item) for item in sent]
    first, refusal, last = experiment.clerk.perform(group, all_or_none=False)
    assert first.counted and str(refusal) == "unlucky" and last.counted
    assert experiment.log(include_open=True)["reward"].tolist() == [1, 0, 0.5]
    assert state(experiment) == state(rl.Experiment.open(store, "trial"))


def share_of_the_better_arm(decide, reward, clock, seed):
    """Only successes are sent, each up to 30 s late, and the worse arm has a head start."""
    rates, shown = {"early": 0.1, "better": 0.2}, []
    random, due = np.random.default_rng(seed), [[] for _ in range(110)]
    for second in range(80):
        for decision in decide(["early"] if second < 10 else list(rates)):
            shown.append(decision.arm)
            if random.random() < rates[decision.arm]:
                due[second + random.integers(30)].append(decision.id)
        reward(due[second])
        clock.now += 1
    return shown[-1000:].count("better") / 1000


@pytest.mark.parametrize("algorithm", [None, "thompson"])
def test_successes_that_come_early_do_not_favor_the_arm_shown_most(sqlite, clock, algorithm):
    def live(seed):
        experiment = rl.Experiment.create(
            sqlite, f"run{seed}", ["early", "better"], algorithm, explore=0, seed=seed
        )

        def decide(allowed):
            (experiment.pause_arm if len(allowed) == 1 else experiment.resume_arm)("better")
            return experiment.choose_many(50)

        def reward(ids):
            experiment.reward_many(dict.fromkeys(ids, 1))

        share = share_of_the_better_arm(decide, reward, clock, seed)
        assert experiment.report().open_decisions == 4000  # it learned before any window closed
        return share

    shares = [live(seed) for seed in range(5)]
    assert np.mean(shares) > 0.7 and min(shares) > 0.5


def test_waiting_for_the_window_would_favor_the_arm_shown_most(clock):
    """The same traffic does fool a learner that hears of failures only when windows close."""

    def waiting(seed):
        bandit = rl.Bandit(["early", "better"], "thompson", seed=seed)
        return share_of_the_better_arm(
            lambda allowed: [bandit.choose(allowed=allowed) for _ in range(50)],
            lambda ids: [bandit.learn(id, reward=1) for id in ids],
            clock,
            seed,
        )

    assert np.mean([waiting(seed) for seed in range(10)]) < 0.5
