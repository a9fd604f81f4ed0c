"""Starting and stopping the workers."""

import os
import signal
import socket
import sys
import tempfile
from collections.abc import Callable

import uvicorn
from uvicorn.supervisors import Multiprocess

from regretless.live.plugins import import_modules
from regretless.live.service.options import OPTIONS_VARIABLE, Options
from regretless.live.store import Store

GRACE = 35  # seconds for requests in flight to finish; longer than a wait for the store's lock


def serve(options: Options, port: int, workers: int, announce: Callable[[str, str], None]) -> None:
    """Serve until SIGINT or SIGTERM. `announce` is given the URL and the store's label."""
    import_modules(options.imports)
    is_v6 = ":" in options.host
    try:
        listener = socket.create_server(
            (options.host, port), family=socket.AF_INET6 if is_v6 else socket.AF_INET, backlog=2048
        )
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "unknown host"
        raise ValueError(f"Cannot listen on {options.host}, port {port}: {cause}.") from None
    with listener, tempfile.TemporaryDirectory(prefix="regretless-metrics-") as counters:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        store = Store(options.store, create=True)
        store.close()
        os.environ.update(
            {OPTIONS_VARIABLE: options.to_json(), "PROMETHEUS_MULTIPROC_DIR": counters}
        )
        config = uvicorn.Config(
            "regretless.live.service.app:build",
            factory=True,
            workers=workers,
            log_level="warning",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=GRACE,
            timeout_worker_healthcheck=60,  # a worker that is compiling answers slowly
        )
        # Uvicorn raises the signal again after its own shutdown, which would skip ours.
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, lambda *_: sys.exit(0))
        host = f"[{options.host}]" if is_v6 else options.host
        announce(f"http://{host}:{listener.getsockname()[1]}", store.label)
        if workers > 1:
            Multiprocess(config, sockets=[listener]).run()
        else:
            uvicorn.Server(config).run([listener])
