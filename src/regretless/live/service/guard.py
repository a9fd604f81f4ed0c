"""Who may ask: the Host and Origin headers, and tokens."""

import enum
import functools
import hmac
import re

from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from regretless.live.service.options import Options, is_loopback

PORT = re.compile(r":\d+$")


class Role(enum.Enum):
    ANYONE, DECIDE, ADMIN = range(3)


class SiteGuard:
    """Stops a page on another site from reaching the service through a visitor's browser."""

    def __init__(self, app: ASGIApp, options: Options) -> None:
        self._app, self._options = app, options
        self._objection = functools.lru_cache(256)(self._object)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._app
        if scope["type"] == "http":
            headers = dict(scope["headers"])
            if objection := self._objection(headers.get(b"host", b""), headers.get(b"origin")):
                answer = JSONResponse({"detail": objection}, 403)
        await answer(scope, receive, send)

    def _object(self, host_header: bytes, origin_header: bytes | None) -> str | None:
        options, host = self._options, host_header.decode("latin-1").lower()
        name = PORT.sub("", host).removeprefix("[").removesuffix("]")
        is_checked = options.is_local or options.allowed_hosts
        if is_checked and not is_loopback(name) and name not in options.allowed_hosts:
            return "This service does not answer to that Host. See --allow-host."
        if origin_header is not None:
            origin = origin_header.decode("latin-1").lower()
            if origin not in (f"http://{host}", f"https://{host}", *options.allowed_origins):
                return "This service does not answer pages from that Origin. See --allow-origin."
        return None


def authorize(scope: Scope, options: Options, role: Role) -> None:
    if role is Role.ANYONE or not options.has_tokens:
        return
    headers = dict(scope["headers"])
    scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
    token = token.strip() if scheme.lower() == b"bearer" else headers.get(b"x-api-key", b"")
    if _is_among(token, options.decide_tokens):
        if role is Role.ADMIN:
            raise HTTPException(403, "This needs the admin token. Yours can decide and reward.")
    elif not _is_among(token, options.admin_tokens):
        advice = "Send a valid token, as: Authorization: Bearer TOKEN"
        raise HTTPException(401, advice, {"WWW-Authenticate": "Bearer"})


def _is_among(token: bytes, known: list[str]) -> bool:
    return any(hmac.compare_digest(token, other.encode()) for other in known)
