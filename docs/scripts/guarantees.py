"""Draw the figures of docs/guarantees.md: `python docs/scripts/guarantees.py [FOLDER] [RUNS]`."""

import math
import sys
from pathlib import Path

import numpy as np

import regretless as rl
from regretless.plots.regret import Curve, draw_curves
from regretless.plots.style import GREY, color, drawing

SIZE = (8, 3.8)


def path_of(learner, gradients):
    points = [learner.predict()]
    for gradient in gradients:
        learner.update(gradient)
        points.append(learner.predict())
    return np.array(points)


def ftrl_and_mirror_descent(plot, runs):
    inside, bound = plot.subplots(1, 2)
    gradients = np.random.default_rng(1).random((30, 3))
    paths = []
    for form, style in ((rl.Ftrl, "-"), (rl.MirrorDescent, "o")):
        paths.append(path_of(form(rl.Entropy(), rl.Simplex(3), rate=0.5), gradients))
        inside.set_prop_cycle(None)
        inside.plot(paths[-1], style, markersize=3)
        walk = path_of(form(rl.Euclidean(), rl.Box(-1, 1), rate=1), [[2], [-1], [-1]])
        bound.plot(range(4), walk, "o-", label=form.__name__)
    inside.set(title="Entropy on the simplex: the same", xlabel="updates", ylabel="weights")
    bound.set(title="Euclidean on [-1, 1]: they part", xlabel="updates", xticks=range(4))
    bound.legend()
    print(f"largest interior difference {abs(paths[0] - paths[1]).max():.1e}")


def exp3_under_its_bound(plot, runs):
    rounds = 100_000
    leader = (np.arange(rounds) > rounds // 5).astype(int)
    worlds = {
        "Steady arms, .5 against .47": rl.Bernoulli([0.5, 0.47, 0.47, 0.47]),
        "A table whose leader changes": rl.Table(rewards=0.5 + 0.04 * np.eye(4)[leader]),
    }
    for axes, (title, world) in zip(plot.subplots(1, 2, sharey=True), worlds.items(), strict=True):
        result = rl.simulate(
            [rl.Exp3(), rl.Exp3(anytime=True)], world, rounds=rounds, runs=runs, seed=1
        )
        curves = [
            Curve(
                each.algorithm,
                *(each.summary[k] for k in ("mean", "p05", "p95")),
                each.bound_curve(),
            )
            for each in result
        ]
        draw_curves(axes, result.checkpoints, curves)
        axes.set(title=title, xticks=[0, 50_000, 100_000], ylim=(-200, 2000))
        axes.legend(fontsize="x-small", loc="upper left")
    plot.axes[0].set_ylabel("regret")


def against_bounds(axes, algorithms, worlds, sizes, rounds, runs):
    results = [rl.simulate(algorithms, world, rounds=rounds, runs=runs, seed=1) for world in worlds]
    for index, algorithm in enumerate(algorithms):
        means, bounds = zip(
            *((each[index].mean, each[index].bound) for each in results), strict=True
        )
        axes.plot(sizes, means, "o-", color=color(index), label=algorithm.name)
        axes.plot(sizes, bounds, "--", color=color(index), linewidth=1.1, label="its bound")
        print(algorithm.name, np.round(means, 1).tolist())
    axes.set(xscale="log", yscale="log", xlabel="arms", ylabel="regret")
    axes.set_xticks(sizes, map(str, sizes))
    axes.set_xticks([], minor=True)
    axes.yaxis.set_major_formatter("{x:,.0f}")
    return results


def cost_of_bandit_feedback(plot, runs):
    sizes, axes = [2, 4, 8, 16, 32, 64, 128], plot.subplots()
    worlds = [rl.Bernoulli([0.6] + [0.4] * (arms - 1)) for arms in sizes]
    against_bounds(axes, [rl.Exp3(), rl.Hedge()], worlds, sizes, 20_000, runs)
    axes.set_title("One arm at .6 and the rest at .4, for 20,000 rounds")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


def tsallis_between_the_bounds(plot, runs):
    sizes, axes = [2, 4, 8, 16, 32, 64], plot.subplots()
    algorithms = [rl.TsallisMirrorDescent(), rl.TsallisInf()]
    results = against_bounds(axes, algorithms, map(rl.LowerBound, sizes), sizes, 20_000, runs)
    axes.plot(sizes, [each.lower_bound for each in results], ":", color=GREY, label="lower bound")
    axes.set_title("The lower-bound instance, for 20,000 rounds")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


def explore_then_commit_by_arm(plot, runs):
    gaps, rounds, axes = np.array([0, 0.1, 1]), 10**6, plot.subplots()
    algorithms = [rl.ExploreThenCommit(gap=0.1), rl.SuccessiveElimination()]
    result = rl.simulate(algorithms, rl.Gaussian(1 - gaps), rounds=rounds, runs=runs // 4, seed=1)
    for row, outcome in enumerate(result):
        ends = outcome.regret_by_arm.cumsum()
        for arm in (1, 2):
            label = f"the arm with gap {gaps[arm]:g}" if row == 0 else None
            axes.barh(
                row,
                ends[arm] - ends[arm - 1],
                0.5,
                ends[arm - 1],
                color=color(arm - 1),
                label=label,
            )
        axes.plot(outcome.bound, row, "k|", markersize=45, label=None if row else "its true bound")
        print(outcome.algorithm, round(outcome.mean, 1), "bound", round(outcome.bound, 1))
    quoted = (4 * math.log(len(gaps) * rounds) / gaps[1:]).sum()
    axes.axvline(quoted, color=GREY, linestyle=":", label=f"the false bound, {quoted:.0f}")
    axes.set_yticks([0, 1], ["explore-then-commit", "successive elimination"])
    axes.set(title="Gaussian arms with gaps 0, 0.1 and 1, for 1,000,000 rounds", xlabel="regret")
    axes.invert_yaxis()
    axes.legend(loc="upper right", markerscale=0.3)


FIGURES = (
    ftrl_and_mirror_descent,
    exp3_under_its_bound,
    cost_of_bandit_feedback,
    tsallis_between_the_bounds,
    explore_then_commit_by_arm,
)

if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1] / "figures"
    for draw in FIGURES:
        with drawing(folder / f"{draw.__name__.replace('_', '-')}.png", SIZE) as plot:
            draw(plot, int(sys.argv[2]) if sys.argv[2:] else 256)
