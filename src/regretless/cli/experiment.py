"""`regretless experiment`."""

import csv
import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from regretless.cli.common import JsonOption, numbers, show
from regretless.live.limits import DEFAULT_ALPHA, DEFAULT_EXPLORE, DEFAULT_WINDOW
from regretless.live.plugins import import_modules

if TYPE_CHECKING:
    from regretless.live.experiment import Experiment

DEFAULT_STORE = "experiments.db"

Name = Annotated[str, typer.Argument(help="The experiment's name.")]
ArmName = Annotated[str, typer.Argument(help="The arm's name.")]
Names = Annotated[list[str] | None, typer.Argument(help="Experiments; all of them by default.")]
KeyOption = Annotated[str | None, typer.Option(help="Names a visitor, who keeps one decision.")]
StoreOption = Annotated[
    str, typer.Option(envvar="REGRETLESS_STORE", help="A SQLite file or a postgresql:// URL.")
]
TargetOption = Annotated[
    str, typer.Option("--to", envvar="REGRETLESS_TARGET", help="The other store, made if need be.")
]
ImportOption = Annotated[
    list[str] | None,
    typer.Option("--import", help="A module that defines an algorithm of your own. Repeatable."),
]

app = typer.Typer(name="experiment", no_args_is_help=True)


@app.callback()
def experiment(imports: ImportOption = None) -> None:
    """Run a live adaptive experiment."""
    import_modules(imports or [])


@app.command()
def create(
    name: Name,
    arms: Annotated[str, typer.Option(help="Their names, with commas between.")],
    algorithm: Annotated[
        str | None, typer.Option("--algorithm", "-a", help="As in simulate.")
    ] = None,
    reward_range: Annotated[str, typer.Option(help="The lowest and highest reward.")] = "0,1",
    reward_window: Annotated[
        str, typer.Option(help="How long a reward may take, such as 90s, 30m or 7d.")
    ] = DEFAULT_WINDOW,
    default_reward: Annotated[
        float | None, typer.Option(help="What a decision earns if none is sent: 0 unless given.")
    ] = None,
    explore: Annotated[float, typer.Option(help="The share drawn evenly.")] = DEFAULT_EXPLORE,
    alpha: Annotated[float, typer.Option(help="The chance of a false winner.")] = DEFAULT_ALPHA,
    max_arms: Annotated[int | None, typer.Option(help="Leaves room to add arms.")] = None,
    horizon: Annotated[int | None, typer.Option(help="The number of decisions, if known.")] = None,
    seed: Annotated[int | None, typer.Option(help="Makes the draws repeatable.")] = None,
    store: StoreOption = DEFAULT_STORE,
    as_json: JsonOption = False,
) -> None:
    """Create an experiment. If it exists with these very settings, nothing changes."""
    from regretless.live.experiment import Experiment
    from regretless.live.plan import spelled

    ends: Any = numbers(reward_range, "--reward-range")
    made = Experiment.create(
        *(store, name, _split(arms), algorithm),
        reward_range=ends,
        reward_window=reward_window,
        default_reward=default_reward,
        explore=explore,
        alpha=alpha,
        max_arms=max_arms,
        horizon=horizon,
        seed=seed,
    )
    settings = made.settings
    words = (
        f"{name} is ready in {made.store}: {len(settings['arms'])} arms, run by "
        f"{settings['algorithm']}, with a reward window of {spelled(settings['reward_window'])}."
    )
    _say({"name": name, **settings}, words, as_json)


@app.command()
def choose(
    name: Name,
    key: KeyOption = None,
    context: Annotated[
        str | None, typer.Option(help="Numbers with commas between, or JSON.")
    ] = None,
    allowed: Annotated[str | None, typer.Option(help="The only arms that may be drawn.")] = None,
    store: StoreOption = DEFAULT_STORE,
    as_json: JsonOption = False,
) -> None:
    """Make a decision."""
    among = None if allowed is None else _split(allowed)
    made = _open(store, name).choose(key, context=context and _context(context), allowed=among)
    words = f"{made.arm}  (decision {made.id}, probability {made.probability:.4g})"
    gone = "\nThis key keeps its arm, which is now paused, retired or not allowed."
    _say(made.to_dict(), words + gone * (not made.available), as_json)


@app.command(context_settings={"ignore_unknown_options": True})  # a reward may be negative
def reward(
    name: Name,
    values: Annotated[
        list[str],
        typer.Argument(metavar="[ID] REWARD", help="The decision's id, unless --key; its reward."),
    ],
    key: KeyOption = None,
    correct: Annotated[bool, typer.Option("--correct", help="Replace an earlier reward.")] = False,
    store: StoreOption = DEFAULT_STORE,
    as_json: JsonOption = False,
) -> None:
    """Reward a decision. Sending the same reward again changes nothing."""
    if len(values) != (2 if key is None else 1) or not _is_number(values[-1]):
        raise ValueError(
            f"Give a decision's id and its reward, or --key and the reward; not {' '.join(values)}."
        )
    decision = values[0] if key is None else None
    receipt = _open(store, name).reward(decision, float(values[-1]), key=key, correct=correct)
    verb = "was already sent" if receipt.repeated else "has"
    words = f"Decision {receipt.id} {verb} the reward {receipt.reward:g}."
    late = " It missed the reward window, so it is kept but does not count."
    _say(receipt.to_dict(), words + late * (not receipt.counted), as_json)


@app.command()
def report(name: Name, store: StoreOption = DEFAULT_STORE, as_json: JsonOption = False) -> None:
    """Show traffic and reward by arm, and the verdict."""
    show(_open(store, name).report(), as_json)


@app.command()
def export(
    name: Name,
    out: Annotated[Path, typer.Option(help="A .csv, .tsv, .jsonl or .parquet file.")],
    include_open: Annotated[
        bool, typer.Option("--include-open", help="Also decisions whose reward may still come.")
    ] = False,
    store: StoreOption = DEFAULT_STORE,
    as_json: JsonOption = False,
) -> None:
    """Write the log of decisions, for evaluate and verdict."""
    rows = _open(store, name).export(out, include_open)
    _say({"rows": rows, "path": str(out)}, f"Wrote {rows:,} decisions to {out}.", as_json)


@app.command("list")
def list_experiments(store: StoreOption = DEFAULT_STORE, as_json: JsonOption = False) -> None:
    """Name the experiments in a store."""
    from regretless.live.store import Store

    names = Store(store).names()
    _say({"experiments": names}, "\n".join(names), as_json)


def _arm_command(method: str, summary: str) -> None:
    @app.command(method.replace("_", "-"), help=summary)
    def change(
        name: Name, arm: ArmName, store: StoreOption = DEFAULT_STORE, as_json: JsonOption = False
    ) -> None:
        getattr(opened := _open(store, name), method)(arm)
        show(opened.report(), as_json)


_arm_command("add_arm", "Add an arm, if --max-arms left room.")
_arm_command("pause_arm", "Give an arm to no new decision until it is resumed.")
_arm_command("resume_arm", "Put a paused arm back into play.")
_arm_command("retire_arm", "Take an arm out for good.")


def _transfer_command(verb: str, done: str, summary: str) -> None:
    @app.command(verb, help=summary)
    def transfer(
        to: TargetOption,
        names: Names = None,
        store: StoreOption = DEFAULT_STORE,
        as_json: JsonOption = False,
    ) -> None:
        from regretless.live.experiment import Experiment

        originals = [_open(store, name) for name in names or Experiment.names(store)]
        copies = [getattr(original, f"{verb}_to")(to) for original in originals]
        words = "\n".join(f"{done} {copy.name} to {copy.store}." for copy in copies)
        _say({"experiments": [copy.name for copy in copies]}, words, as_json)


_transfer_command("copy", "Copied", "Back up to another store. Run again, it adds what is new.")
_transfer_command("move", "Moved", "Copy to another store, and close this one to writing.")


@app.command()
def rebuild(name: Name, store: StoreOption = DEFAULT_STORE, as_json: JsonOption = False) -> None:
    """Work out the learner and the verdict afresh from the log."""
    (opened := _open(store, name)).rebuild()
    show(opened.report(), as_json)


def _open(store: str, name: str) -> "Experiment":
    from regretless.live.experiment import Experiment

    return Experiment.open(store, name)


def _say(data: dict[str, Any], words: str, as_json: bool) -> None:
    print(json.dumps(data) if as_json else words)


def _split(names: str) -> list[str]:
    """A name that holds a comma goes in double quotes."""
    line = names.replace("\n", ",").replace("\r", "")
    return [name.strip() for name in next(csv.reader([line], skipinitialspace=True))]


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True


def _context(text: str) -> Any:
    if not text.lstrip().startswith(("[", "{")):
        return numbers(text, "--context")
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"--context is not valid JSON: {error}.") from None
