"""Keeping one process's replica in step with the log, and appending to the log."""

import bisect
import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from regretless.base.saving import dumps, loads
from regretless.live import events
from regretless.live.errors import ReplacedError, StoreError
from regretless.live.plan import ExperimentPlan
from regretless.live.replica import Replica
from regretless.live.scoring import Scoreboard
from regretless.live.store import Session, Store
from regretless.live.transaction import Transaction

Request = tuple[Callable[..., Any], tuple[Any, ...]]  # a method of Transaction, and its arguments

SNAPSHOT_STEPS = 1024  # opening replays at most about this many
PAGE = 8 * SNAPSHOT_STEPS  # steps read at a time
REPLICA, SCOREBOARD = "replica", "scoreboard"
UNANSWERED = object()

clock = time.time
notices = logging.getLogger("regretless")


class Clerk:
    """Threads may share one. Processes each have their own, and meet at the store's lock."""

    def __init__(self, store: Store, number: int, plan: ExperimentPlan) -> None:
        self.store, self.number, self.plan = store, number, plan
        self._lock = threading.Lock()
        self._replica: Replica | None = None
        self._waiting: deque[list[Any]] = deque()
        self._is_scoring_due = False

    def ask(self, method: Callable[..., Any], *arguments: Any) -> Any:
        """Commit one request, together with any that other threads have waiting."""
        slot = [(method, arguments), UNANSWERED]
        self._waiting.append(slot)
        with self._lock:
            if slot[1] is UNANSWERED:
                group = [self._waiting.popleft() for _ in range(len(self._waiting))]
                outcomes: Sequence[Any] = [StoreError("The call was interrupted.")] * len(group)
                try:
                    outcomes = self._commit([request for request, _ in group], False)
                except Exception as error:
                    outcomes = [error] * len(group)
                finally:
                    for waiter, outcome in zip(group, outcomes, strict=True):
                        waiter[1] = outcome
        self._score_if_due()
        if isinstance(slot[1], Exception):
            raise slot[1]
        return slot[1]

    def perform(self, requests: Sequence[Request], all_or_none: bool) -> list[Any]:
        """Commit `requests` at once. Unless `all_or_none`, a refusal stands in for its answer."""
        with self._lock:
            outcomes = self._commit(requests, all_or_none)
        self._score_if_due()
        return outcomes

    @contextmanager
    def current(self) -> Iterator[Replica]:
        """The replica, up to date and held still."""
        with self._lock:
            with self.store.reading(self.number) as session:
                self._replica = self._caught_up(session)
            yield self._replica

    def close_windows(self) -> int:
        """The last step whose window has closed. No reward can now change a step up to it."""
        with self.current() as replica:
            last, logged, is_moved = replica.last_to_score, replica.time, replica.is_moved
        closed = self._last_closed(last, logged)
        if closed == last or is_moved or self._last_closed(last, clock(), closed) == closed:
            return closed
        # A window closes by the log's clock, so that no reward in flight can still slip into it.
        try:
            self.ask(Transaction.mark, events.TICK)
        except StoreError as error:
            notices.warning("Some decisions are shown as open past their window. %s", error)
        with self.current() as replica:
            last, logged = replica.last_to_score, replica.time
        return self._last_closed(last, logged, closed)

    def scored(self, closed: int, most_steps: int | None = None) -> Scoreboard:
        """The scoreboard, moved on to step `closed`. That holds up no writer."""
        with self.store.reading(self.number) as session:
            board: Scoreboard = _restored(session, SCOREBOARD) or Scoreboard(self.plan)
            began = board.step
            goal = min(closed, began + most_steps) if most_steps else closed
            while board.step < goal:
                board.advance(session, min(board.step + PAGE, goal))
        if board.step - began >= SNAPSHOT_STEPS // 4:
            try:
                with self.store.writing(self.number) as session:
                    session.remember(SCOREBOARD, dumps(board))
            except StoreError as error:
                notices.warning("Could not save the verdict's progress. %s", error)
        return board

    def save_progress(self) -> None:
        """Bring both snapshots up to date, and add nothing to the log."""
        with self.current() as replica:
            saved, last, logged = dumps(replica), replica.last_to_score, replica.time
        with self.store.writing(self.number) as session:
            session.remember(REPLICA, saved)
        self.scored(self._last_closed(last, logged))

    def rebuild(self) -> None:
        """Replay the whole log, and replace the snapshots. That holds up no other process."""
        with self.store.reading(self.number) as session:
            replica = self._replayed(session)
        with self._lock, self.store.writing(self.number) as session:
            session.forget(SCOREBOARD)
            self._replica = replica
        self.save_progress()

    def _commit(self, requests: Sequence[Request], all_or_none: bool) -> list[Any]:
        outcomes = []
        if self._replica is None:  # loading may compile, for which other writers should not wait
            with self.store.reading(self.number) as session:
                self._replica = self._caught_up(session)
        with self.store.writing(self.number) as session:
            replica = self._caught_up(session)
            began, transaction = replica.step, Transaction(session, replica, clock())
            for method, arguments in requests:
                try:
                    outcomes.append(method(transaction, *arguments))
                except ValueError as refusal:
                    if all_or_none:
                        raise
                    if transaction.is_midway:
                        transaction.resume_on(replica := self._caught_up(session))
                    outcomes.append(refusal)
            if transaction.written:
                session.append(transaction.written)
            if replica.step // SNAPSHOT_STEPS > began // SNAPSHOT_STEPS:
                session.remember(REPLICA, dumps(replica))
                self._is_scoring_due = True
        self._replica = replica
        return outcomes

    def _caught_up(self, session: Session) -> Replica:
        """Take the replica. If the caller fails before putting it back, it is loaded afresh."""
        replica, self._replica = self._replica, None
        if replica and replica.step and _follow(session, replica, most_steps=SNAPSHOT_STEPS):
            return replica
        found = session.plan()
        if found is None or loads(found).seed != self.plan.seed:
            raise ReplacedError(f"The store {self.store.label} no longer holds this experiment.")
        replica = _restored(session, REPLICA)
        return replica if replica and _follow(session, replica) else self._replayed(session)

    def _replayed(self, session: Session) -> Replica:
        if not _follow(session, replica := Replica(self.plan)):
            raise StoreError(f"The log in {self.store.label} is damaged: some steps are missing.")
        return replica

    def _score_if_due(self) -> None:
        """Writers score as they go, which keeps the cost of a report from growing."""
        if not self._is_scoring_due:
            return
        self._is_scoring_due = False
        try:
            with self.current() as replica:
                last, logged = replica.last_to_score, replica.time
            if closed := self._last_closed(last, logged):
                self.scored(closed, most_steps=PAGE)
        except StoreError as error:  # the caller's own work is committed, so it must not fail
            notices.warning("Could not bring the verdict up to date. %s", error)

    def _last_closed(self, last: int, now: float, known: int = 0) -> int:
        with self.store.reading(self.number) as session:

            def closes_at(step: int) -> float:
                return session.span(step, step)[0].time + self.plan.reward_window

            return bisect.bisect_right(range(1, last + 1), now, lo=known, key=closes_at)


def _follow(session: Session, replica: Replica, most_steps: int | None = None) -> bool:
    """Apply the events after `replica`'s. False if this is not its log, or it is far behind."""
    page = most_steps or PAGE
    while True:
        step = replica.step
        rows = session.span(step, step + page)
        if step and (not rows or (rows[0].step, rows.pop(0).token) != (step, replica.token)):
            return False
        if (rows and rows[-1].step != step + len(rows)) or len(rows) == most_steps:
            return False
        for event in rows:
            replica.apply(event)
        if len(rows) < page:
            return True


def _restored(session: Session, part: str) -> Any:
    if (saved := session.snapshot(part)) is None:
        return None
    try:
        return loads(saved)
    except ValueError as error:
        notices.warning(
            "Rebuilding the %s from the log, as its snapshot is unusable: %s", part, error
        )
        return None
