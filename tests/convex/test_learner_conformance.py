"""What every learner on a convex set must do. Exporting a recipe or a regularizer enrols it."""

import copy
import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import regretless as rl
from regretless.base.settings import catalogue

SIZE = 3
DOMAINS = {
    "simplex": rl.Simplex(SIZE),
    "box": rl.Box([-1, 0, -2], [1, 3, -1]),
    "positive-box": rl.Box([0, 0.1, 0], 2),
    "ball": rl.Ball(SIZE, radius=2),
    "p-ball": rl.Ball(SIZE, p=1.5),
    "space": rl.Space(SIZE),
    "polytope": rl.Polytope([[1, 1, 0], [-1, 2, 1]], [1, 1.5], lower=0),
}
RECIPES = [
    *(recipe() for recipe in catalogue(rl.Recipe).values()),
    rl.AdaGrad(rate=0.5),
    rl.OnlineGradientDescent(gradient_bound=1),
    rl.OnlineGradientDescent(strong_convexity=0.1),
    rl.OnlineNewtonStep(gradient_bound=1, exp_concavity=0.1),
]


def makers():
    for place, domain in DOMAINS.items():
        for name, regularizer in catalogue(rl.Regularizer).items():
            for form in (rl.Ftrl, rl.MirrorDescent):
                yield f"{form.__name__}-{name}-{place}", form, (regularizer(), domain, 0.7)
        for recipe in RECIPES:
            yield f"{recipe.name}-{place}", recipe.on, (domain,)


def meaningful():
    for name, make, arguments in makers():
        try:
            yield name, make(*arguments)
        except ValueError:
            continue


LEARNERS = dict(meaningful())


@pytest.fixture(params=LEARNERS)
def learner(request):
    return copy.deepcopy(LEARNERS[request.param])


def losses_for(learner, count, seed=0):
    """Curved losses with small gradients; log-wealth on the simplex, where some need that."""
    random = np.random.default_rng(seed)
    for _ in range(count):
        if isinstance(learner.domain, rl.Simplex):
            yield rl.LogWealth(np.exp(random.normal([0.1, 0, 0], 0.3)))
        else:
            yield rl.Quadratic(0.1 * np.eye(SIZE), random.uniform(-0.2, 0.1, SIZE))


def play(learner, losses):
    points = []
    for loss in losses:
        learner.update(loss)
        points.append(learner.predict())
    return np.array(points)


def test_every_export_is_enrolled():
    enrolled = {
        type(part)
        for learner in LEARNERS.values()
        for part in (learner, vars(learner).get("recipe"), vars(learner).get("regularizer"))
    }
    exports = [getattr(rl, name) for name in rl.__all__ if name[0].isupper()]
    kinds = {cls for cls in exports if isinstance(cls, type) and issubclass(cls, rl.ConvexLearner)}
    assert kinds - {rl.ConvexLearner} <= enrolled
    assert set(catalogue(rl.Regularizer).values()) <= enrolled
    for name in catalogue(rl.Recipe):
        assert any(key.startswith(f"{name}-") for key in LEARNERS), name


def test_points_are_feasible_and_regret_is_right_and_within_its_bound(learner):
    losses = list(losses_for(learner, 12))
    points = [learner.predict(), *play(learner, losses)]
    assert all(learner.domain.contains(point) for point in points)

    report = learner.report()
    suffered = sum(loss(point) for loss, point in zip(losses, points, strict=False))
    totals = [sum(loss(point) for loss in losses) for point in (report.comparator, *points)]
    assert learner.domain.contains(report.comparator)
    assert totals[0] <= min(totals) + 1e-8
    assert report.regret == pytest.approx(suffered - totals[0], abs=1e-10)
    assert report.bound is None or report.regret <= report.bound
    json.dumps(report.to_dict(), allow_nan=False)


def test_every_kind_of_copy_goes_on_exactly(learner):
    play(learner, losses_for(learner, 3))
    twins = [rl.loads(rl.dumps(learner)), pickle.loads(pickle.dumps(learner))]
    twins.append(copy.deepcopy(learner))
    expected = play(learner, losses_for(learner, 3, seed=1))
    for twin in twins:
        assert np.array_equal(play(twin, losses_for(twin, 3, seed=1)), expected)
        assert rl.dumps(twin) == rl.dumps(learner)


def test_reading_and_refused_updates_change_nothing(learner):
    play(learner, losses_for(learner, 2))
    learner.report()
    before = rl.dumps(learner)
    learner.predict()[:] = 7
    learner.report().comparator[:] = 7
    for feedback, message in [
        ([0, np.nan, 0], r"gradient\[1\] is nan"),
        ([0, 0, -np.inf], r"gradient\[2\] is -inf"),
        ([0, 0], r"shape \(3,\)"),
        (np.zeros((3, 1)), r"shape \(3,\)"),
        (["a", 0, 0], "only numbers"),
        ([1e200, 0, 0], "Rescale"),
        (rl.SquaredError([1, 2], 3), "2 coordinates"),
        (rl.CustomLoss(lambda x: np.nan, lambda x: x), "value"),
        (rl.CustomLoss(sum, lambda x: x[:2]), "gradient"),
        (sum, "CustomLoss"),
    ]:
        with pytest.raises(ValueError, match=message):
            learner.update(feedback)
    assert rl.dumps(learner) == before


def test_saved_learners_go_on_in_a_new_process(tmp_path):
    names = [name for name in LEARNERS if name.endswith("-simplex")]
    learners = [copy.deepcopy(LEARNERS[name]) for name in names]
    for learner in learners:
        play(learner, losses_for(learner, 10))
    (tmp_path / "saved").write_bytes(
        pickle.dumps([*map(rl.dumps, learners), pickle.dumps(learners)])
    )
    script = (
        "import json, pickle, sys, regretless as rl\n"
        "*texts, pickled = pickle.load(open(sys.argv[1], 'rb'))\n"
        "learners = [*map(rl.loads, texts), *pickle.loads(pickled)]\n"
        "[learner.update(rl.LogWealth([1, 2, 3])) for learner in learners]\n"
        "print(json.dumps([learner.predict().tolist() for learner in learners]))"
    )
    output = subprocess.check_output([sys.executable, "-c", script, tmp_path / "saved"])
    expected = [play(learner, [rl.LogWealth([1, 2, 3])])[0].tolist() for learner in learners]
    assert json.loads(output) == 2 * expected


def test_stored_samples_keep_opening():
    for sample in json.loads(Path(__file__).with_name("saved_learners_v1.json").read_text()):
        learner = rl.loads(json.dumps(sample["saved"]))
        learner.update(sample["gradient"])
        assert learner.predict() == pytest.approx(sample["next"], abs=1e-6)
        assert learner.regret(learner.predict()) == pytest.approx(sample["regret"], abs=1e-5)


def test_a_save_whose_arrays_do_not_fit_is_refused():
    saved = json.loads(rl.dumps(rl.MirrorDescent(rl.Euclidean(), rl.Space(3), 1)))
    other = json.loads(rl.dumps(rl.MirrorDescent(rl.Euclidean(), rl.Space(2), 1)))
    saved["value"]["state"]["_dual"] = other["value"]["state"]["_dual"]
    with pytest.raises(ValueError, match="damaged"):
        rl.loads(json.dumps(saved))
