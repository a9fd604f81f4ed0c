import math
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import regretless
from regretless.kernel import (
    Mode,
    Packed,
    add_at,
    exp,
    log,
    normal,
    octet,
    octets,
    random_bits,
    shared,
    stream_key,
    uniform,
    where,
)


class Columns(NamedTuple):
    x: np.ndarray
    results: np.ndarray


def evaluate(columns, key):
    for i in range(len(columns.x)):
        x = columns.x[i]
        columns.results[0, i], columns.results[1, i] = exp(x), log(exp(x))
        columns.results[2, i], columns.results[3, i] = uniform(key, i), normal(key, i)


def evaluated(x, mode):
    packed = Packed(Columns(x, np.zeros((4, len(x)))), mode)
    packed.bind(evaluate, 1)(stream_key(1, "test"))
    return packed.state.results.reshape(4, len(x), -1)[..., -1]


def test_functions_match_numpy_with_the_same_bits_alone_and_in_lanes():
    x = np.concatenate([np.linspace(-707, 709, 20_000), np.linspace(-1, 1, 20_000)])
    alone = evaluated(x, Mode.SINGLE)
    assert np.array_equal(alone, evaluated(x, Mode.LANES))
    np.testing.assert_allclose(alone[0], np.exp(x), rtol=6e-16)
    np.testing.assert_allclose(alone[1], np.log(alone[0]), rtol=6e-16)
    np.testing.assert_allclose(evaluated(x[:200], Mode.PYTHON), alone[:, :200], rtol=1e-12)
    assert stats.kstest(alone[2], "uniform").pvalue > 0.01
    assert stats.kstest(alone[3], "norm").pvalue > 0.01
    assert abs(np.corrcoef(alone[2][1:], alone[2][:-1])[0, 1]) < 0.02


def test_exp_underflows_to_zero():
    assert [exp(x) for x in (0.0, -709.0, -1e300, -math.inf)] == [1, 0, 0, 0]


def test_bits_are_splitmix64s():
    # The published first outputs for the seed 1234567.
    drawn = [random_bits(1234567, counter) % 2**64 for counter in (1, 2, 3)]
    assert drawn == [6457827717110365317, 3203168211198807973, 9817491932198370423]


class Tables(NamedTuple):
    index: np.ndarray
    own: np.ndarray
    common: np.ndarray
    rows: np.ndarray
    found: np.ndarray


def touch(tables):
    index = tables.index[0]
    tables.own[index] = tables.own[index] * 2 + tables.common[index]
    add_at(tables.own, index, 0.5)
    add_at(tables.rows, (index, index & 7), where(index > 2, 100, 200))
    for column, value in enumerate(octet(tables.rows, index)):
        tables.found[column] = value


@given(st.integers(1, 40), st.integers(0, 1000), st.sampled_from([16, 32]))
def test_each_run_indexes_its_own_row(length, seed, width):
    rng = np.random.default_rng(seed)
    rows = octets(length)
    rows[:] = rng.random((length, 8))
    start = Tables(
        np.zeros(1, int), rng.random(length), shared(rng.random(length)), rows, np.zeros(8)
    )
    lanes = Packed(start, Mode.LANES, width)
    lanes.state.index[0] = indices = rng.integers(length, size=width)
    lanes.bind(touch)()
    for run, index in enumerate(indices):
        plain = Packed(start._replace(index=np.array([index])), Mode.PYTHON)
        plain.bind(touch)()
        assert np.array_equal(lanes.state.own[:, run], plain.state.own)
        assert np.array_equal(lanes.state.found[:, run], plain.state.found)
        assert np.array_equal(lanes.state.rows[:, run], plain.state.rows)


SCRIPT = """
import logging, regretless as rl
logging.basicConfig(level="INFO")
print(rl.simulate(rl.Uniform(), rl.Bernoulli([0.25, 0.75]), rounds=100, runs=40, seed=1)[0].mean)
"""


@pytest.fixture
def start(tmp_path):
    """Run a simulation in a new process, on a copy of the package with nothing compiled."""
    source = Path(regretless.__file__).parent
    shutil.copytree(source, tmp_path / "regretless", ignore=shutil.ignore_patterns("__pycache__"))

    def run(**variables):
        environment = {
            **os.environ,
            "PYTHONPATH": str(tmp_path),
            "NUMBA_CACHE_DIR": "",
            **variables,
        }
        done = subprocess.run(
            [sys.executable, "-c", SCRIPT], capture_output=True, text=True, env=environment
        )
        assert done.returncode == 0, done.stderr
        return float(done.stdout), "Compiling" in done.stderr

    return run


def test_a_second_start_compiles_nothing_unless_a_callee_changed(start, tmp_path):
    regret, compiled = start()
    assert compiled
    assert start() == (regret, False)
    callee = tmp_path / "regretless" / "bandits" / "uniform.py"
    callee.write_text(callee.read_text().replace("truncate(turn.uniform(0) * arms)", "0"))
    assert start() == (50, True)


def test_other_processors_and_plain_python_agree(start):
    regret, _ = start(NUMBA_DISABLE_JIT="1")
    assert start(NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES="")[0] == regret
