import csv
import json

import numpy as np
import pytest
from live.helpers import play

import regretless as rl
from regretless.live.bounds import RunningMeans
from regretless.live.store import Session

RATES = {"a": 0.1, "b": 0.3, "c": 0.15, "d": 0.1}


def test_the_verdict_takes_matured_decisions_only(create, clock):
    experiment = create(["a", "b"])
    assert experiment.report().sentence == "No winner yet: there are no decisions."
    play(experiment, {"a": 0, "b": 1}, 10, clock)
    report = experiment.report().to_dict()
    assert (report["decisions"], report["open_decisions"], report["winner"]) == (500, 500, None)
    assert report["rewards"] == report["arms"][1]["decisions"]
    assert "window of 1m" in report["sentence"] and report["gain"] is None
    assert len(experiment.log()["id"]) == 0

    clock.now += 53
    report = experiment.report()
    assert (report.open_decisions, report.winner) == (300, "b")
    assert len(experiment.log()["id"]) == 200
    assert json.dumps(report.to_dict(), allow_nan=False) and "b is the winner" in repr(report)


@pytest.mark.parametrize("suffix", ["csv", "parquet", "jsonl"])
def test_verdict_and_evaluate_read_the_export_as_it_is(sqlite, clock, tmp_path, suffix):
    experiment = rl.Experiment.create(sqlite, "trial", ["a", "b", "c"], max_arms=4, seed=1)
    experiment.choose("only this one has a key")
    play(experiment, RATES, 10, clock)
    experiment.add_arm("d")
    play(experiment, RATES, 70, clock)
    clock.now += 3600
    path = tmp_path / f"log.{suffix}"
    assert experiment.export(path) == 4001
    ours, theirs = experiment.report().verdict, rl.verdict(path)
    assert (theirs.winner, theirs.decided_at) == (ours.winner, ours.decided_at)
    assert ours.winner == "b" and theirs.lower == pytest.approx(ours.lower)
    assert rl.verdict(experiment.log()).decided_at == ours.decided_at
    even = rl.evaluate(path, rl.Uniform()).to_dict()["estimates"]["snips"]
    assert even["low"] < np.mean(list(RATES.values())) < even["high"]


def test_an_export_says_what_it_lacks(create, clock, caplog):
    def notices(**options):
        caplog.clear()
        experiment.log(**options)
        return caplog.text

    experiment = create()
    first, *_ = experiment.choose_many(3)
    assert "window of 1m are left out: 3." in notices()
    clock.now += 60
    assert notices() == notices(include_open=True) == ""
    experiment.choose_many(2)
    assert "window of 1m: 2. Their rewards may yet come" in notices(include_open=True)
    experiment.reward(first.id, 1)
    assert "missed the reward window of 1m: 1." in notices()


def test_the_estimates_match_their_formulas_with_silence_at_the_default(create, clock):
    experiment = create(["a", "b"], reward_range=(0, 10), default_reward=4, max_arms=3)
    sent, made = [10, None, 0, None, 7] * 12, []
    for reward in sent:
        made.append(experiment.choose())
        if reward is not None:
            experiment.reward(made[-1], reward)
    clock.now += 60
    rewards = [4 if reward is None else reward for reward in sent]
    referee, scores, gains = rl.Referee(["a", "b"], reward_range=(0, 10), max_arms=3), [], []
    for count, (decision, reward) in enumerate(zip(made, rewards, strict=True)):
        referee.observe(decision.arm, reward, decision.probabilities)
        guess = (5 + sum(rewards[:count])) / (1 + count)
        scores.append(guess + (decision.arm == "a") * (reward - guess) / decision.probability)
        gains.append((reward - guess) * (1 - 0.5 / decision.probability))

    report = experiment.report()
    assert report.verdict.to_dict() == referee.verdict().to_dict()
    assert report.arms[0]["estimate"]["value"] == pytest.approx(np.mean(scores))
    assert report.gain["value"] == pytest.approx(np.mean(gains))
    assert experiment.log()["reward"].tolist() == rewards


def test_estimates_and_gain_hold_the_truth_under_drift(sqlite, clock):
    experiment = rl.Experiment.create(sqlite, "trial", ["a", "b"], explore=0.2, seed=3)
    eras = [{"a": 0.05, "b": 0.25}, {"a": 0.6, "b": 0.8}]
    for seed, rates in enumerate(eras):
        play(experiment, rates, 10, clock, size=500, seed=seed)
    clock.now += 3600
    report, log = experiment.report(), experiment.log()
    for arm in report.arms:
        truth = np.mean([rates[arm["arm"]] for rates in eras])
        assert truth - 0.1 < arm["estimate"]["low"] < truth < arm["estimate"]["high"] < truth + 0.1
        assert arm["mean_reward"] == pytest.approx(log["reward"][log["arm"] == arm["arm"]].mean())
    assert 0 < report.gain["low"] < 0.2 * (log["p_b"].mean() - 0.5) < report.gain["high"] < 0.15
    for points in report.history.values():
        assert 32 <= len(points) <= 65 and points[-1]["decisions"] == 10_000


def test_there_is_no_gain_to_estimate_where_an_arm_had_no_chance(sqlite, clock):
    experiment = rl.Experiment.create(sqlite, "trial", ["a", "b"], "ucb1", explore=0)
    play(experiment, RATES, 4, clock)
    clock.now += 3600
    assert experiment.report().gain is None
    assert json.dumps([experiment.report().to_dict(), experiment.report().history], allow_nan=False)


def test_running_bounds_rarely_ever_miss():
    random, missed = np.random.default_rng(0), 0
    for _ in range(150):
        means, misses = RunningMeans(1, alpha=0.1), False
        for _ in range(15):
            shown = random.random(100) < 0.2
            surprises = shown * ((random.random(100) < 0.05) - 0.1) / 0.2
            means.observe(np.full(100, 0.1), np.full((100, 1), 4.5), np.zeros(100, int), surprises)
            _, low, high = means.bounds(0, 1)[0]
            misses |= not low <= 0.05 <= high
        missed += misses
    assert missed <= 15 and high - low < 0.2


def test_retiring_a_close_rival_lets_the_leader_win_at_once(create, clock):
    experiment = create()
    play(experiment, {"a": 0.8, "b": 0.8, "c": 0.1}, 4, clock, size=200)
    clock.now += 60
    experiment.pause_arm("b")
    assert experiment.report().winner is None
    experiment.retire_arm("b")
    assert experiment.report().winner == "a"


def test_opening_and_reporting_read_only_the_end_of_a_long_log(sqlite, clock, monkeypatch):
    experiment = rl.Experiment.create(sqlite, "trial", ["a", "b"], "exp3", reward_window=0.5)
    play(experiment, RATES, 60, clock, size=400)
    read, rows = [], Session._rows
    monkeypatch.setattr(Session, "_rows", lambda *given: read.append(rows(*given)) or read[-1])
    assert rl.Experiment.open(sqlite, "trial").report().verdict.decisions == 24_000
    assert sum(map(len, read)) < 3000


def test_names_stay_text_in_sql_and_spreadsheets(create, tmp_path):
    arms = ["=1+1", "'); DROP TABLE regretless_events; --", 'é "%s", ?']
    experiment = create(arms)
    experiment.choose_many([*arms, *range(30)])
    experiment.export(path := tmp_path / "log.csv", include_open=True)
    with path.open(encoding="utf-8") as file:
        cells = {cell for row in csv.reader(file) for cell in row}
    assert "'=1+1" in cells and not any(cell.startswith("=") for cell in cells)
    assert {record.arm for record in rl.verdict(path).records} == set(arms)
