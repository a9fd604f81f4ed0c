"""A live experiment, as users meet it."""

import datetime
import logging
import secrets
from collections.abc import Iterable, Mapping
from typing import Any, Self

from regretless.bandits.contract import Algorithm
from regretless.base.checks import unknown, whole
from regretless.base.output import PathLike
from regretless.base.saving import dumps, loads
from regretless.live import events
from regretless.live.answers import Assignment, Receipt
from regretless.live.clerk import Clerk, Request
from regretless.live.errors import ConflictError, UnknownExperimentError
from regretless.live.export import Columns, decision_log
from regretless.live.limits import DEFAULT_ALPHA, DEFAULT_EXPLORE, DEFAULT_WINDOW, LARGEST_CALL
from regretless.live.plan import (
    Arm,
    ExperimentPlan,
    check_experiment_name,
    checked_plan,
    is_experiment_name,
)
from regretless.live.report import ExperimentReport, report_on
from regretless.live.store import Store
from regretless.live.transaction import Transaction
from regretless.live.transfer import copy_log, move_log
from regretless.live.warming import rehearse, warm_up


class Experiment:
    """An adaptive experiment whose every decision and reward is on disk before the call returns.

    Any number of threads and processes may share one. Make it with `create` or `open`.

    >>> import tempfile
    >>> folder = tempfile.TemporaryDirectory()
    >>> experiment = Experiment.create(f"{folder.name}/trial.db", "headline", arms=["a", "b"])
    >>> decision = experiment.choose(key="visitor-17")
    >>> decision.probability
    0.5
    >>> experiment.reward(decision.id, 1.0).counted
    True
    >>> experiment.report().rewards
    1
    >>> experiment.close(); folder.cleanup()

    Bad input raises a `ValueError` and changes nothing. A full disk or a lost database raises a
    `StoreError`; the same object works again once the store does.
    """

    def __init__(self, store: Store, name: str) -> None:
        with store.reading() as catalogue:
            if not (found := is_experiment_name(name) and catalogue.find(name)):
                raise UnknownExperimentError(*unknown("experiment", name, catalogue.names()).args)
        try:
            plan = loads(found[1])
        except ValueError as error:
            raise ValueError(
                f"Cannot open {name!r}. {error} Commands load your own algorithms with --import."
            ) from None
        self.name, self.clerk = name, Clerk(store, found[0], plan)

    @classmethod
    def create(
        cls,
        store: PathLike | Store,
        name: str,
        arms: int | Iterable[Arm],
        algorithm: Algorithm | str | None = None,
        *,
        reward_range: tuple[float, float] = (0, 1),
        reward_window: float | str | datetime.timedelta = DEFAULT_WINDOW,
        default_reward: float | None = None,
        explore: float = DEFAULT_EXPLORE,
        alpha: float = DEFAULT_ALPHA,
        max_arms: int | None = None,
        horizon: int | None = None,
        seed: int | None = None,
    ) -> Self:
        """Create an experiment, or open it if it exists with these very settings.

        Args:
            store: A SQLite file, made if need be, or a `postgresql://` URL.
            name: Letters, digits, dots, hyphens and underscores.
            arms: The names of 2 to 100 arms, or their number.
            algorithm: Its settings or its name. It must be able to revise a reward.
            reward_range: The lowest and highest reward.
            reward_window: How long after a decision its reward counts: seconds, a `timedelta`,
                or text such as "30m" or "7d". The verdict lags by this much; learning does not.
            default_reward: What a decision earns if no reward is sent in time: 0 unless given.
            explore: The share of decisions that are drawn evenly from the allowed arms. More
                brings the verdict sooner, and less earns more meanwhile.
            alpha: The chance of ever naming a false winner.
            max_arms: The most arms there will ever be, if you mean to add some.
            horizon: The number of decisions, for an algorithm that tunes to it.
            seed: Makes the draws repeatable.
        """
        plan = checked_plan(
            *(arms, algorithm, reward_range, reward_window, default_reward, explore, alpha),
            *(max_arms, horizon, secrets.randbits(63) if seed is None else seed),
        )
        check_experiment_name(name)
        rehearse(trial := plan.new_learner())
        for note in plan.algorithm.notes(trial.problem):
            logging.getLogger("regretless").warning(note)
        warm_up()
        return cls._registered(store, name, plan, any_seed=seed is None)

    @classmethod
    def open(cls, store: PathLike, name: str) -> Self:
        """Open the experiment `name` in a SQLite file or at a `postgresql://` URL."""
        return cls(Store(store), name)

    @staticmethod
    def names(store: PathLike) -> list[str]:
        """The names of the experiments in `store`."""
        return Store(store).names()

    @classmethod
    def _registered(
        cls, location: PathLike | Store, name: str, plan: ExperimentPlan, any_seed: bool
    ) -> Self:
        saved = dumps(plan)
        store = location if isinstance(location, Store) else Store(location, create=True)
        with store.writing() as catalogue:
            if not catalogue.find(name):
                catalogue.register(name, saved)
        experiment = cls(store, name)
        stored, wanted = experiment.settings, plan.to_dict()
        differences = [
            f"{setting} is {stored[setting]!r}, not {value!r}"
            for setting, value in wanted.items()
            if stored[setting] != value
        ]
        if not any_seed and experiment.clerk.plan.seed != plan.seed:
            differences.append("its seed differs")
        if differences:
            raise ConflictError(
                f"The experiment {name!r} exists in {store.label} with other settings: "
                f"{'; '.join(differences)}. Open it as it is, or use another name."
            )
        return experiment

    @property
    def store(self) -> str:
        """Where it is kept, with any password hidden."""
        return self.clerk.store.label

    @property
    def settings(self) -> dict[str, Any]:
        """What it was created with."""
        return self.clerk.plan.to_dict()

    @property
    def arms(self) -> list[Arm]:
        """Every arm that there has been, in the order added."""
        with self.clerk.current() as replica:
            return [tally.name for tally in replica.arms]

    def choose(
        self,
        key: str | int | None = None,
        *,
        context: Any = None,
        allowed: Iterable[Arm] | None = None,
    ) -> Assignment:
        """Draw an arm, and log the distribution that it was drawn from.

        Args:
            key: Names a visitor. A key is one decision: asking again gives the same answer, so a
                call with a key is safe to retry.
            context: What is known before choosing, as for `Bandit.choose`: a list of numbers, or
                a dict of numbers and categories. It is logged even if the algorithm ignores it.
            allowed: The only arms that this decision may have.
        """
        assignment: Assignment = self.clerk.ask(Transaction.choose, key, context, allowed)
        return assignment

    def reward(
        self,
        id: str | Assignment | None = None,
        reward: float | None = None,
        *,
        key: str | int | None = None,
        correct: bool = False,
    ) -> Receipt:
        """Give a decision, named by its `id` or its `key`, its reward. Only successes need one.

        Sending the same reward again succeeds and changes nothing. Another value is refused,
        unless `correct` says that it replaces the first.
        """
        receipt: Receipt = self.clerk.ask(Transaction.reward, id, reward, key, correct)
        return receipt

    def choose_many(self, keys: int | Iterable[str | int | None]) -> list[Assignment]:
        """Make a decision for each key, or so many decisions, in one commit: all or none."""
        if isinstance(keys, str):
            raise ValueError(f"keys must be a list, such as [{keys!r}], or a number.")
        if not isinstance(keys, Iterable):
            keys = [None] * whole(keys, "The number of decisions", 0, LARGEST_CALL)
        return self._all([(Transaction.choose, (key,)) for key in keys])

    def reward_many(self, rewards: Mapping[str, float], *, correct: bool = False) -> list[Receipt]:
        """Give a reward to each decision id, in one commit: all or none."""
        if not hasattr(rewards, "items"):
            raise ValueError("rewards must be a dict from each decision's id to its reward.")
        return self._all([(Transaction.reward, (*item, None, correct)) for item in rewards.items()])

    def _all(self, requests: list[Request]) -> list[Any]:
        whole(len(requests), "The number of requests in one call", 0, LARGEST_CALL)
        return self.clerk.perform(requests, all_or_none=True)

    def add_arm(self, arm: Arm) -> None:
        """Add an arm, if `max_arms` leaves room. Adding an active arm again changes nothing."""
        self.clerk.ask(Transaction.add_arm, arm)

    def pause_arm(self, arm: Arm) -> None:
        """Give `arm` to no new decision until it is resumed. A winner must still beat it."""
        self.clerk.ask(Transaction.change_arm, arm, events.PAUSE)

    def resume_arm(self, arm: Arm) -> None:
        """Put a paused arm back into play."""
        self.clerk.ask(Transaction.change_arm, arm, events.RESUME)

    def retire_arm(self, arm: Arm) -> None:
        """Take `arm` out for good. Its decisions keep their rewards; a winner need not beat it."""
        self.clerk.ask(Transaction.change_arm, arm, events.RETIRE)

    def report(self) -> ExperimentReport:
        """Traffic, rewards and the verdict. Looking often does the verdict no harm."""
        return report_on(self.name, self.clerk)

    def log(self, include_open: bool = False) -> Columns:
        """The decisions as a dict of columns, for `evaluate`, `verdict` or a data frame.

        The columns are `id`, `time` (UTC), `arm`, `probability`, `reward`, `p_ARM` for each arm,
        `late_reward`, `key`, and `x_FEATURE` for each part of the context. Open decisions are
        left out unless asked for, since a verdict on them would favor the quickest arm. A notice
        names any options that `verdict` needs in order to agree with `report`.
        """
        return decision_log(self.clerk, include_open)

    def export(self, path: PathLike, include_open: bool = False) -> int:
        """Write `log()` to a CSV, Parquet or JSON Lines file, and return its number of rows."""
        from regretless.files.writing import sheet_path, write_sheet

        target, log = sheet_path(path), self.log(include_open)
        write_sheet(target, log)
        return len(log["id"])

    def copy_to(self, store: PathLike) -> Self:
        """Copy the whole log to another store, while work goes on, and return the copy.

        Copying to the same store again adds only what is new, which makes it a quick backup.
        """
        copy = self._registered(store, self.name, self.clerk.plan, any_seed=False)
        copy_log(self.clerk, copy.clerk)
        return copy

    def move_to(self, store: PathLike) -> Self:
        """Copy the log to another store and close this one to writing, so that nothing is lost.

        Workers that still write here get an error. If the move fails midway, call it again.
        """
        copy = self._registered(store, self.name, self.clerk.plan, any_seed=False)
        move_log(self.clerk, copy.clerk)
        return copy

    def rebuild(self) -> None:
        """Work out the learner and the verdict afresh from the log."""
        self.clerk.rebuild()

    def close(self) -> None:
        """Close the connections to the store. Nothing is lost by not calling this."""
        self.clerk.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).open, (self.clerk.store.address, self.name)

    def __repr__(self) -> str:
        return f"<Experiment {self.name!r} in {self.store}>"
