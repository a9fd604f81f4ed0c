"""`study`: play whatever is not stored yet, then report."""

from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

from regretless.base.checks import require_extra, whole
from regretless.base.output import PathLike
from regretless.simulation.pieces import spread, thread_count, thread_pool
from regretless.studies.design import Design
from regretless.studies.findings import Finding
from regretless.studies.folder import Folder
from regretless.studies.ledger import Ledger
from regretless.studies.report import write_report
from regretless.studies.result import Study
from regretless.studies.store import MOST_VALUES_IN_A_TASK

MOST_WORKERS = 256


def study(
    file: PathLike | Mapping[str, Any],
    out: PathLike,
    *,
    threads: int | None = None,
    workers: int | None = None,
    cluster: Any = None,
    progress: bool = True,
) -> Study:
    """Run a grid of algorithms, settings and environments, and write its report.

    Runs that `out` already holds are not played again. The numbers are those of `simulate` for the
    same seed, however the work is spread, stopped or resumed.

    Args:
        file: a TOML file, or a dict with the same keys. A dict may also hold algorithms and
            environments themselves.
        out: the folder for the stored runs, the report, its figures and its tables. It must be
            new, empty, or a study's.
        threads: by default, one for each core.
        workers: play on so many Dask processes on this machine, in place of threads.
        cluster: play on an existing Dask cluster: its scheduler's address, or a client.
        progress: whether long work shows a bar, in a terminal or notebook.
    """
    if sum(way is not None for way in (threads, workers, cluster)) > 1:
        raise ValueError("Give at most one of threads, workers and cluster.")
    threads = thread_count(threads)
    workers = None if workers is None else whole(workers, "workers", high=MOST_WORKERS)
    if workers is not None or cluster is not None:
        require_extra("cluster", "distributed", "A study on Dask")
        from regretless.studies.cluster import cluster_pool, existing_cluster, local_cluster
    design = Design(file)
    folder = Folder(out, design)
    ledger = Ledger(design, folder.pieces)
    with ExitStack() as stack:
        client = None if cluster is None else stack.enter_context(existing_cluster(cluster))
        folder.open()
        if wanted := ledger.missing():
            if workers:
                client = stack.enter_context(local_cluster(workers))
            jobs = list(ledger.keys)
            pool = stack.enter_context(
                cluster_pool(client, jobs, ledger.modules) if client else thread_pool(threads, jobs)
            )
        while wanted:
            ledger.keep(spread(wanted, pool, progress, MOST_VALUES_IN_A_TASK))
            wanted = ledger.missing()
    result = Study(design, [Finding(scene, ledger) for scene in design.scenes], ledger, folder)
    write_report(result, folder)
    return result
