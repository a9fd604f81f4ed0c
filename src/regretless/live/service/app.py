"""One worker's application."""

import gc
import logging
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from fastapi import FastAPI
from starlette.middleware.cors import CORSMiddleware

from regretless.live.plugins import import_modules
from regretless.live.service import api, dashboard, ofrep
from regretless.live.service.guard import SiteGuard
from regretless.live.service.hub import Hub
from regretless.live.service.metrics import Metrics
from regretless.live.service.options import OPTIONS_VARIABLE, Options
from regretless.live.store import Store
from regretless.live.warming import warm_up

ROUTERS = (api.deciding, ofrep.router, api.managing, api.public, dashboard.router)


class Service(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """The schema asks for a token only if this service does."""
        schema = super().openapi()
        for operations in () if self.state.options.has_tokens else schema["paths"].values():
            for operation in operations.values():
                operation.pop("security", None)
        return schema


def build() -> FastAPI:
    """Uvicorn calls this in each worker, which learns its options from the environment."""
    options = Options.from_json(os.environ[OPTIONS_VARIABLE])
    if not (notices := logging.getLogger("regretless")).handlers:
        notices.addHandler(logging.StreamHandler())
    import_modules(options.imports)
    warm_up()
    app = Service(
        title="regretless",
        summary="Live adaptive experiments.",
        version="1",
        routes=[route for router in ROUTERS for route in router.routes],
        lifespan=_lifespan,
        redirect_slashes=False,
        docs_url=None,  # both pages load their scripts from other sites
        redoc_url=None,
    )
    app.state.options, app.state.metrics = options, Metrics()
    app.state.hub = Hub(Store(options.store))
    if options.allowed_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=options.allowed_origins,
            allow_methods=["POST"],
            allow_headers=["Authorization", "X-API-Key", "If-None-Match"],
            expose_headers=["ETag"],
        )
    app.add_middleware(SiteGuard, options)
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    # Requests that wait for a commit outlive young collections, which then set off full ones,
    # over all of Numba's objects.
    gc.freeze()
    gc.set_threshold(20_000)
    yield
    app.state.hub.store.close()
