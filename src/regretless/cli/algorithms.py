import inspect
import json
import re
import textwrap
from typing import Annotated, Any

import typer

from regretless.cli.common import JsonOption

app = typer.Typer()

# By the public class that its members derive from: a family's name and what it is for.
FAMILIES = {
    "Algorithm": ("bandit", "Bandits, which see only the played arm's reward"),
    "ExpertAlgorithm": ("experts", "Expert algorithms, for combine and simulate"),
    "Recipe": ("convex", "Convex learners, for portfolio and any convex domain"),
}
PICK_WHEN = {
    "adaptive": "you do not know your world, or the base rate may move.",
    "thompson": "the rates are steady, above all if rewards come late or in batches.",
    "tsallis-inf": "you need a guarantee that holds whatever the rewards do.",
    "tsallis-mirror-descent": "you know the horizon, and only the worst case matters.",
    "delayed-ftrl": "rewards come late, and you need a guarantee that covers the delay.",
    "exp3": "you teach, or need the textbook adversarial baseline.",
    "exp3-ix": "an opponent reacts to your plays, or each single run must be safe.",
    "exp3-s": "the best arm changes, and you need a guarantee against the best sequence.",
    "exp4": "you choose among policies that each advise a distribution over the arms.",
    "kl-ucb": "the base rate is steady, though the best arm may change now and then.",
    "ucb1": "you need the textbook index rule, with a finite bound on steady arms.",
    "moss": "the arms are steady and many or close, and you know the horizon.",
    "discounted-ucb": "you need the textbook rule for means that drift; it explores a lot.",
    "sliding-window-ucb": "you need the textbook rule for means that jump; it explores a lot.",
    "explore-then-commit": "you know the smallest gap that matters, and must switch only once.",
    "successive-elimination": "losing arms should be dropped for good, one by one.",
    "epsilon-greedy": "you want the simplest rule that keeps every arm in the log.",
    "uniform": "you want an A/B test, or a yardstick.",
    "lin-ucb": "rewards are about linear in a context's features.",
    "linear-thompson": "rewards are about linear in a context, and come late or in batches.",
    "square-cb": "you have contexts and your own regressor, or need probabilities in the log.",
    "ml-poly": "you combine forecasts, and want nothing to tune.",
    "boa": "you combine forecasts, and one expert may be far better than the rest.",
    "ada-hedge": "you want Hedge with no rate to choose.",
    "hedge": "you need the textbook rule, with losses in a known range.",
    "fixed-share": "the best expert changes over time.",
    "online-gradient-descent": "you want the plain baseline on any convex domain.",
    "ada-grad": "coordinates differ in scale, or some are rare.",
    "coin-betting": "the domain is the whole space, and the best point's size is unknown.",
    "exponentiated-gradient": "the domain is a simplex with many coordinates.",
    "online-newton-step": "losses are exp-concave, as in portfolios, in few dimensions.",
}
WIDTH = 100


@app.command()
def algorithms(
    name: Annotated[str | None, typer.Argument(help="Describe this one in full.")] = None,
    as_json: JsonOption = False,
) -> None:
    """List the algorithms, with their settings, their guarantees and when to pick each."""
    entries = _entries(name)
    if as_json:
        print(json.dumps({"algorithms": entries}))
    elif name:
        print(f"{_summary(entries[0])}\n\n{entries[0]['description']}")
    else:
        for family, title in FAMILIES.values():
            members = (_summary(entry) for entry in entries if entry["family"] == family)
            print(f"{title}\n{'=' * len(title)}", *members, sep="\n\n", end="\n\n")
        print("Give settings after a colon, as in -a exp3:rate=0.1. For one algorithm's rule and")
        print("what its settings mean, run: regretless algorithms NAME")


def _entries(name: str | None) -> list[dict[str, Any]]:
    import regretless as rl
    from regretless.base.settings import catalogue, command_name, find

    bases: Any = tuple(getattr(rl, base) for base in FAMILIES)
    wanted = command_name(find(name, bases, "algorithm")) if name else None
    return [
        _entry(spelled, cls, family)
        for base, (family, _) in zip(bases, FAMILIES.values(), strict=True)
        for spelled, cls in catalogue(base).items()
        if wanted in (None, spelled)
    ]


def _entry(name: str, cls: type, family: str) -> dict[str, Any]:
    description = inspect.getdoc(cls) or ""
    guarantee = re.search(r"^Guarantees?[:,]? (.*?)(\n\n|Reference|\Z)", description, re.M | re.S)
    parameters = inspect.signature(cls).parameters
    return {
        "name": name,
        "class": cls.__name__,
        "family": family,
        "settings": {key: parameter.default for key, parameter in parameters.items()},
        "guarantee": " ".join(guarantee[1].split()) if guarantee else None,
        "when": PICK_WHEN.get(name, description.partition("\n")[0]),
        "description": description,
    }


def _summary(entry: dict[str, Any]) -> str:
    settings = (
        key if default is None else f"{key}={str(default).lower()}"
        for key, default in entry["settings"].items()
    )
    facts = {
        "Pick when": entry["when"],
        "Settings": ", ".join(settings) or "none",
        "Guarantee": entry["guarantee"] or f"see `regretless algorithms {entry['name']}`.",
    }
    lines = (
        textwrap.fill(
            text, WIDTH, initial_indent=f"  {label}:".ljust(13), subsequent_indent=" " * 13
        )
        for label, text in facts.items()
    )
    return "\n".join([entry["name"], *lines])
