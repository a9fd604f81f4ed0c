"""`regretless serve`."""

import json
import os
from typing import Annotated

import typer

from regretless.cli.common import JsonOption
from regretless.cli.experiment import DEFAULT_STORE, ImportOption, StoreOption
from regretless.live.service.options import ADMIN_VARIABLE, DECIDE_VARIABLE, Options

app = typer.Typer()


@app.command()
def serve(
    store: StoreOption = DEFAULT_STORE,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    host: Annotated[str, typer.Option(help="Any address but loopback needs tokens.")] = "127.0.0.1",
    workers: Annotated[int, typer.Option(min=1, max=256, help="Processes to answer with.")] = 1,
    allow_host: Annotated[
        list[str] | None, typer.Option(help="A name to answer to, as behind a proxy. Repeatable.")
    ] = None,
    allow_origin: Annotated[
        list[str] | None, typer.Option(help="A site whose pages may call the service. Repeatable.")
    ] = None,
    imports: ImportOption = None,
    as_json: JsonOption = False,
) -> None:
    """Serve a store's experiments over HTTP, with a dashboard.

    Tokens come from the environment: REGRETLESS_DECIDE_TOKEN to decide and reward, and
    REGRETLESS_ADMIN_TOKEN to read and manage as well. Each may hold several, with commas between.
    """
    from regretless.base.checks import require_extra

    options = Options(
        store=store,
        host=host,
        decide_tokens=_tokens(DECIDE_VARIABLE),
        admin_tokens=_tokens(ADMIN_VARIABLE),
        allowed_hosts=[name.lower() for name in allow_host or []],
        allowed_origins=[origin.lower().rstrip("/") for origin in allow_origin or []],
        imports=imports or [],
    )
    for module in ("fastapi", "uvicorn", "prometheus_client"):
        require_extra("server", module, "regretless serve")
    from regretless.live.service import running

    def announce(url: str, label: str) -> None:
        words = f"Serving {label} at {url}. Press Ctrl+C to stop."
        print(json.dumps({"url": url, "store": label}) if as_json else words, flush=True)

    running.serve(options, port, workers, announce)


def _tokens(variable: str) -> list[str]:
    return [token.strip() for token in os.environ.get(variable, "").split(",") if token.strip()]
