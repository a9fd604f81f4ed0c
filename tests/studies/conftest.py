import pytest

import regretless as rl
import regretless.studies.running


@pytest.fixture
def small():
    return {
        "rounds": 500,
        "runs": 70,
        "seed": 3,
        "algorithms": ["exp3", "ucb1"],
        "environments": [{"name": "close", "means": [0.4, 0.5]}],
    }


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a study without drawing its report, which takes longer than playing it."""
    monkeypatch.setattr(regretless.studies.running, "write_report", lambda *_: None)
    return lambda design, out="out", **options: rl.study(design, tmp_path / out, **options)
