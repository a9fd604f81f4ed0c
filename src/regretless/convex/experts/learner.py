"""An expert algorithm, stepped one round at a time."""

from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np

from regretless.base.arrays import Floats
from regretless.base.checks import whole
from regretless.convex.experts.contract import Contest, ExpertAlgorithm
from regretless.convex.experts.hedge import AdaHedge, Hedge
from regretless.convex.experts.panel import Panel, PanelLearner
from regretless.kernel import Packed

LARGEST_LOSS = 1e100  # its square can still be summed


class Books(NamedTuple):
    panel: Panel
    regrets: Floats
    widest: Floats  # the most by which two losses of one round have differed
    slept: Floats  # 1 once any expert has missed a round


def _weigh(books: Books) -> None:
    books.panel.weigh()


def _update(books: Books) -> int:
    """Learn at the scratch weights, and weigh again. Returns a bad loss's position, or -1."""
    awake, weights, losses = books.panel.scratch
    low, high = np.inf, -np.inf
    for i in range(len(losses)):
        if awake[i] > 0:
            if not abs(losses[i]) <= LARGEST_LOSS:
                return i
            low, high = min(low, losses[i]), max(high, losses[i])
    excess = 0.0  # over the lowest loss, so that equal losses give a regret of exactly 0
    for i in range(len(losses)):
        if awake[i] > 0:
            excess += weights[i] * (losses[i] - low)
        else:
            books.slept[0] = 1.0
    books.panel.learn(low + excess)
    for i in range(len(losses)):
        books.regrets[i] += low + excess - losses[i]
    books.widest[0] = max(books.widest[0], high - low)
    books.panel.weigh()
    return -1


class Experts(PanelLearner):
    """Weights over experts, learned from all their losses each round.

    >>> learner = Experts(["a", "b"], Hedge(rate=1))
    >>> learner.update([0, 1])
    >>> learner.predict().round(6).tolist(), learner.regret
    ([0.731059, 0.268941], 0.5)

    To combine forecasts, use `Combiner`, which works out the losses.

    Args:
        experts: their names, or how many there are.
        algorithm: `AdaHedge()` by default, which suits losses of any scale.
        horizon: the number of rounds, if known; some algorithms tune themselves to it.
    """

    def __init__(
        self,
        experts: int | Iterable[Hashable],
        algorithm: ExpertAlgorithm | str | None = None,
        *,
        horizon: int | None = None,
    ) -> None:
        self.horizon = None if horizon is None else whole(horizon, "horizon")
        super().__init__(experts, AdaHedge() if algorithm is None else algorithm)

    def predict(self, awake: Iterable[Hashable] | None = None) -> Floats:
        """The next round's weights, in the experts' order, shared among those named `awake`."""
        if awake is None:
            return self._weights.copy()
        try:
            self._wake(awake)
            return self._weights.copy()
        finally:
            self._wake(None)

    def update(self, losses: Any, awake: Iterable[Hashable] | None = None) -> None:
        """Learn the experts' losses, in order or by name. Those not `awake` need none."""
        self._fill(self._losses, losses, "losses")
        if awake is None:
            wrong = self._update()
        else:
            try:
                self._wake(awake)
                wrong = self._update()
            finally:
                self._wake(None)
        if wrong >= 0:
            raise ValueError(
                f"The loss of expert {self.experts[wrong]!r} is {self._losses[wrong]}; it must be "
                f"a number of size at most {LARGEST_LOSS:g}. If some sleep, name those awake."
            )

    @property
    def rounds(self) -> int:
        return int(self._state.panel.rounds[0])

    @property
    def regrets(self) -> Floats:
        """How much more the learner has lost than each expert, over that expert's waking rounds."""
        return np.array(self._state.regrets)

    @property
    def regret(self) -> float:
        """The largest of `regrets`."""
        return float(self.regrets.max())

    @property
    def bound(self) -> float | None:
        """What `regret` is proved not to exceed by now, or None if no proof covers these rounds.

        Proofs need each round's losses within 1 of each other. Only Hedge at a given `rate` keeps
        its bound when experts sleep or join.
        """
        covers_sleep = isinstance(self.algorithm, Hedge) and self.algorithm.rate is not None
        all_rounds = not self._state.slept[0]
        if self._state.widest[0] > 1 or not (all_rounds or covers_sleep):
            return None
        return self.algorithm.bound(Contest(len(self.experts), self.horizon), self.rounds)

    def add_experts(self, names: Iterable[Hashable]) -> None:
        known = len(self.experts)
        super().add_experts(names)
        if self.rounds and len(self.experts) > known:
            self._state.slept[0] = 1.0

    def __repr__(self) -> str:
        return f"<Experts: {len(self.experts)} under {self.algorithm.name}, {self.rounds:,} rounds>"

    def _start(self) -> Books:
        count = len(self.experts)
        panel = Panel.of(self.algorithm, Contest(count, self.horizon))
        return Books(panel, np.zeros(count), np.zeros(1), np.zeros(1))

    def _bind(self, packed: Packed[Books]) -> None:
        self._awake, self._weights, self._losses = packed.state.panel.scratch
        self._weigh, self._update = packed.bind(_weigh), packed.bind(_update)
        self._weigh()

    def _wake(self, awake: Iterable[Hashable] | None) -> None:
        """Between calls everyone is awake, and the scratch weights are the next round's."""
        self._awake[:] = awake is None
        if awake is not None:
            if not (positions := [self._position(name) for name in awake]):
                raise ValueError("At least one expert must be awake.")
            self._awake[positions] = 1.0
        self._weigh()
