"""Bandits saved in format version 1 go on opening, and deciding as they did.

The sample must never change. To add a new algorithm's, run this file.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import regretless as rl
from regretless.base.settings import catalogue

SAMPLE = Path(__file__).with_name("saved_bandits_v1.json")
CASES = [f"{name}/3" for name in catalogue(rl.Algorithm)]
CASES += [f"{name}/70" for name in ("exp3", "ucb1", "thompson", "adaptive")]  # other layouts


def play(bandit, rounds):
    rng, probabilities = np.random.default_rng(0), []
    for id in bandit.open_decisions:
        bandit.learn(id, reward=1)
    for _ in range(rounds):
        choice = bandit.choose(bandit.algorithm.example_context(len(bandit.arms), rng))
        probabilities.append([choice.arm, choice.probability])
        if choice.id % 7:
            bandit.learn(choice, reward=rng.random())
    return probabilities


@pytest.mark.parametrize("case", CASES)
def test_a_saved_bandit_goes_on_as_it_did(case):
    sample = json.loads(SAMPLE.read_text())[case]
    np.testing.assert_allclose(play(rl.loads(sample["saved"]), 5), sample["next"], rtol=1e-6)


if __name__ == "__main__":
    samples = json.loads(SAMPLE.read_text()) if SAMPLE.exists() else {}
    for case in sorted(set(CASES) - set(samples)):
        name, arms = case.replace("commit", "commit:gap=0.9").split("/")
        play(bandit := rl.Bandit(int(arms), name, horizon=100, seed=1), 20)
        samples[case] = {"saved": rl.dumps(bandit), "next": play(bandit, 5)}
    SAMPLE.write_text(json.dumps(samples, indent=0) + "\n")
