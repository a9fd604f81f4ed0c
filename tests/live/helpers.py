import contextlib
import json
import os
import signal
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx
import numpy as np
import psycopg

import regretless as rl

DECIDE, ADMIN = "decide-0123456789abcdef", "admin-0123456789abcdef"
TOKENS = {"REGRETLESS_DECIDE_TOKEN": DECIDE, "REGRETLESS_ADMIN_TOKEN": ADMIN}


def run_sql(store, sql):
    if "://" in store:
        connection = psycopg.connect(store, autocommit=True)
    else:
        connection = sqlite3.connect(store, isolation_level=None)
    with contextlib.closing(connection):
        cursor = connection.execute(sql)
        return cursor.fetchall() if cursor.description else None


def set_reachable(store, is_reachable):
    if "://" not in store:
        folder = Path(store).parent
        places = [folder, folder.with_suffix(".away")]
        Path.rename(*(reversed(places) if is_reachable else places))
        return
    cluster, name = os.environ["REGRETLESS_TEST_POSTGRES"], store.rpartition("/")[2]
    run_sql(cluster, f"ALTER DATABASE {name} ALLOW_CONNECTIONS {is_reachable}")
    sessions = f"pg_stat_activity WHERE datname = '{name}'"
    run_sql(cluster, f"SELECT pg_terminate_backend(pid, 5000) FROM {sessions}")


def play(experiment, rates, batches, clock=None, size=50, seed=0):
    """Send Bernoulli traffic that reports only its successes. A batch takes one second."""
    random = np.random.default_rng(seed)
    for _ in range(batches):
        made = experiment.choose_many(size)
        experiment.reward_many({d.id: 1 for d in made if random.random() < rates[d.arm]})
        if clock:
            clock.now += 1


def state(experiment):
    """All that decides what the experiment does next."""
    with experiment.clerk.current() as replica:
        return rl.dumps(replica)


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def client(url):
    """It keeps no idle connection, which the server might close just as a slow test reuses it."""
    limits = httpx.Limits(max_keepalive_connections=0)
    return httpx.Client(base_url=url, timeout=120, limits=limits, trust_env=False, verify=False)


class Server:
    def __init__(self, folder, store, *arguments, **environment):
        command = [sys.executable, "-m", "regretless", "serve", "--json", "--port", "0"]
        self._log = tempfile.TemporaryFile("w+")  # noqa: SIM115
        self.process = subprocess.Popen(
            [*command, "--store", store, *arguments],
            cwd=folder,
            env=os.environ | {"TMPDIR": str(folder)} | environment,
            stdout=subprocess.PIPE,
            stderr=self._log,
            text=True,
            start_new_session=True,
        )
        self.announcement = self.process.stdout.readline()
        assert self.announcement, self.log()
        self.url = json.loads(self.announcement)["url"].replace("0.0.0.0", "127.0.0.1")
        self.http = client(self.url)
        assert self.http.get("/health").json() == {"status": "ok"}

    def log(self):
        self._log.seek(0)
        return self._log.read()

    def kill(self):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.process.stdout.close()
        self.http.close()
