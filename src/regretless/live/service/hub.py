"""One worker's experiments, and the grouping of its requests into commits."""

import asyncio
from collections.abc import Callable
from typing import Any, TypeVar

from regretless.live.clerk import Request
from regretless.live.errors import ReplacedError, StoreError
from regretless.live.experiment import Experiment
from regretless.live.limits import LARGEST_BATCH
from regretless.live.report import ExperimentReport
from regretless.live.store import Store

Result = TypeVar("Result")

MOST_WAITING = 50 * LARGEST_BATCH
LARGEST_GROUP = 2 * LARGEST_BATCH


class Queue:
    """While one commit waits for the disk, the requests that arrive gather for the next."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        self._waiting: list[tuple[list[Request], asyncio.Future[list[Any]]]] = []
        self._size = 0
        self._committer: asyncio.Task[None] | None = None

    def submit(self, requests: list[Request]) -> asyncio.Future[list[Any]]:
        if self._size >= MOST_WAITING:
            raise StoreError(f"{self._size:,} requests are waiting for the store. Try again.")
        loop = asyncio.get_running_loop()
        answer = loop.create_future()
        self._waiting.append((requests, answer))
        self._size += len(requests)
        self._committer = self._committer or loop.create_task(self._commit_all())
        return answer

    async def _commit_all(self) -> None:
        while self._waiting:
            requests: list[Request] = []
            shares = []
            for asked, answer in self._waiting:
                shares.append((answer, slice(len(requests), len(requests) + len(asked))))
                requests += asked
                if len(requests) >= LARGEST_GROUP:
                    break
            del self._waiting[: len(shares)]
            self._size -= len(requests)
            commit = asyncio.to_thread(self.experiment.clerk.perform, requests, False)
            [outcome] = await asyncio.gather(commit, return_exceptions=True)
            for answer, share in shares:
                if answer.cancelled():
                    continue
                if isinstance(outcome, BaseException):
                    answer.set_exception(outcome)
                else:
                    answer.set_result(outcome[share])
        self._committer = None


class Hub:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._queues: dict[str, Queue] = {}

    async def perform(self, name: str, requests: list[Request]) -> list[Any]:
        """The answer to each request, or its refusal, once they are on disk."""
        queue = self._queues.get(name) or await asyncio.to_thread(self._queue, name)
        try:
            return await queue.submit(requests)
        except ReplacedError:
            self._queues.pop(name, None)
            raise

    async def ask(self, name: str, method: Callable[..., Result], *arguments: Any) -> Result:
        [outcome] = await self.perform(name, [(method, arguments)])
        if isinstance(outcome, ValueError):
            raise outcome
        answer: Result = outcome
        return answer

    async def names(self) -> list[str]:
        return await asyncio.to_thread(self.store.names)

    async def report(self, name: str) -> ExperimentReport:
        try:
            return await asyncio.to_thread(lambda: self._queue(name).experiment.report())
        except ReplacedError:
            self._queues.pop(name, None)
            raise

    async def reports(self) -> tuple[list[ExperimentReport], list[str]]:
        """Every report that can be had, and why each other cannot, as for want of an import."""
        reports, problems = [], []
        for name in await self.names():
            try:
                reports.append(await self.report(name))
            except ValueError as problem:
                problems.append(str(problem))
        return reports, problems

    def _queue(self, name: str) -> Queue:
        return self._queues.get(name) or self._queues.setdefault(
            name, Queue(Experiment(self.store, name))
        )
