import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(scope="session")
def unavailable():
    """Skip a test for want of something outside the project. In CI, fail it instead."""
    return pytest.fail if os.environ.get("CI") else pytest.skip


@pytest.fixture(scope="session")
def data(unavailable):
    """The folder of public data sets."""
    if not (SHARED / "data").is_dir():
        unavailable("needs the public data sets in ../shared/data")
    return SHARED / "data"


@pytest.fixture(scope="session")
def vectors():
    """Worked cases for each update rule."""
    return json.loads(Path(__file__).with_name("vectors.json").read_text())


@pytest.fixture
def command(tmp_path):
    """Run `regretless ...` in a scratch folder, and check its exit status."""

    def run(*arguments, status=0):
        done = subprocess.run(
            [sys.executable, "-m", "regretless", *map(str, arguments)],
            capture_output=True,
            text=True,
            cwd=tmp_path,
        )
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run
