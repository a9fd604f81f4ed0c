"""Exporting an algorithm enrols it here."""

import pytest

import regretless as rl
from regretless.bandits.naming import as_algorithm
from regretless.base.settings import catalogue
from regretless.simulation.conformance import PROMISES, NotApplicable

# Settings that an algorithm cannot run without, and variants that take other code.
NEEDED = {"explore-then-commit": "explore-then-commit:gap=0.3"}
VARIANTS = ["exp3:anytime=true,mixing=0.1", "tsallis-inf:estimator=iw", "hedge", "ml-poly"]
ALGORITHMS = [NEEDED.get(name, name) for name in catalogue(rl.Algorithm)] + VARIANTS


@pytest.mark.parametrize("promise", PROMISES, ids=lambda promise: promise.__name__)
@pytest.mark.parametrize("name", ALGORITHMS)
def test_algorithm_keeps_promise(name, promise, caplog):
    try:
        promise(as_algorithm(name))  # raises, saying how, if the promise is broken
    except NotApplicable as reason:
        pytest.skip(str(reason))
    assert "slower than it could be" not in caplog.text
