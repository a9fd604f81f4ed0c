"""Playing tasks on Dask: a cluster of the user's, or one started here."""

import logging
import pickle
import secrets
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, contextmanager
from typing import Any

import cloudpickle
import dask
import numpy as np
from distributed import Client, KilledWorker, LocalCluster
from distributed.client import ClosedClientError

from regretless.kernel.cache import source_digest
from regretless.simulation.job import Job, Piece
from regretless.simulation.pieces import Pool, Task, rounds_in
from regretless.studies.worker import Parcel, check_source, play_remotely

LOOPBACK = "127.0.0.1"
CONNECT_SECONDS = 5
HANDS_WHILE_EMPTY = 32  # tasks must be waiting before a cluster that scales on demand will grow
# A terminal interrupts every process, and it is for this one to stop the others.
DEAF_TO_CTRL_C = "import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\n"
LOCAL_SETTINGS = {
    "distributed.worker.profile.enabled": False,  # its sampling takes time from the kernels
    "distributed.admin.tick.limit": "1h",  # compiling holds up a worker's event loop
    "distributed.admin.system-monitor.interval": "10s",
}


@contextmanager
def local_cluster(workers: int) -> Iterator[Client]:
    """Worker processes on this machine, which nothing outside it can reach."""
    with (
        dask.config.set(LOCAL_SETTINGS),
        _without_main(),
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host=LOOPBACK,
            dashboard_address=f"{LOOPBACK}:0",
            scheduler_kwargs={"dashboard": False},
            memory_limit=None,
            preload=[DEAF_TO_CTRL_C],
            silence_logs=logging.CRITICAL,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@contextmanager
def _without_main() -> Iterator[None]:
    """A new process would run the user's script again, and with it the study."""
    main = vars(sys.modules["__main__"])
    hidden: dict[str, Any] = {name: main[name] for name in ("__spec__", "__file__") if name in main}
    main.update(dict.fromkeys(hidden))
    try:
        yield
    finally:
        main.update(hidden)


@contextmanager
def existing_cluster(address: Any) -> Iterator[Client]:
    """The cluster at `address`, or that of a Dask client or cluster, if it can run this study."""
    with ExitStack() as stack:
        # Dask would log a lost scheduler with a traceback, and `cluster_pool` reports it anyway.
        log = logging.getLogger("distributed.client")
        stack.callback(log.setLevel, log.level)
        log.setLevel(logging.CRITICAL)
        try:
            client = (
                address
                if isinstance(address, Client)
                else stack.enter_context(
                    Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
                )
            )
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise ValueError(
                f"cluster: no Dask scheduler answers at {address!r} ({error}). Give the address "
                "that `dask scheduler` prints, such as tcp://HOST:8786."
            ) from None
        for worker, fault in client.run(check_source, source_digest(), on_error="return").items():
            if fault is not None:
                raise ValueError(f"cluster: the worker {worker} cannot run this study. {fault}")
        yield client


@contextmanager
def cluster_pool(client: Client, jobs: Sequence[Job], modules: dict[str, bytes]) -> Iterator[Pool]:
    """The jobs travel once, and a task only names them."""
    numbers = {job: number for number, job in enumerate(jobs)}
    try:
        parcel = Parcel(secrets.token_hex(8), source_digest(), modules, cloudpickle.dumps(jobs))
    except (TypeError, pickle.PicklingError) as error:
        raise ValueError(f"This study cannot be sent to workers ({error}). Use threads.") from None
    with warnings.catch_warnings(action="ignore"):  # about its size
        # The result of a task, unlike scattered data, outlives the worker that holds it.
        sent = client.submit(Parcel, *parcel, pure=False)
    if not (hands := sum(client.nthreads().values())):
        logging.getLogger("regretless").warning("The cluster has no workers yet. Waiting for one.")
    executor = client.get_executor(pure=False)

    def submit(task: Task, played: Callable[[int], object]) -> "Future[list[Piece]]":
        cuts = np.array([(numbers[cut.job], *cut[1:]) for cut in task])
        future: Future[list[Piece]] = executor.submit(play_remotely, sent, cuts)
        future.add_done_callback(lambda _: played(sum(map(rounds_in, task))))
        return future

    try:
        yield Pool(hands or HANDS_WHILE_EMPTY, submit)
    except (KilledWorker, CancelledError, ClosedClientError) as error:
        cause = "workers keep dying" if isinstance(error, KilledWorker) else "the cluster is lost"
        raise OSError(f"The study stopped because {cause}. Run it again to go on.") from error
    finally:
        if client.status == "running":
            executor.shutdown(wait=False)
