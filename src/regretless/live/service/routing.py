"""What every route does around its endpoint: the token, the body, errors and metrics."""

import inspect
import logging
import re
import time
from collections.abc import Callable, Coroutine
from typing import Any, ClassVar

from fastapi import APIRouter, Request, Response, Security
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from pydantic import ValidationError
from pydantic_core import to_json
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from regretless.live.errors import ConflictError, NotFoundError, StoreError
from regretless.live.limits import LARGEST_BODY
from regretless.live.service.guard import Role, authorize
from regretless.live.service.hub import Hub
from regretless.live.service.messages import Problem

UNION_MEMBER = re.compile(r"\.(str|float|list\[any\])$")  # Pydantic adds it to a field's name
PROBLEMS = {
    400: "The body is not JSON.",
    401: "The token is missing or wrong.",
    403: "The token, Host or Origin may not do this.",
    404: "There is no such experiment, decision, key or arm.",
    409: "The request contradicts what is stored.",
    413: f"The body is over {LARGEST_BODY:,} bytes.",
    422: "A value is not acceptable.",
    503: "The store is full, busy or out of reach. Try again.",
}


class LeanRoute(APIRoute):
    """FastAPI describes the endpoint, and this calls it, sparing the cost of dependencies.

    An endpoint takes `request`, its path's parameters and perhaps a `body`. It returns plain data
    or a response.
    """

    role: ClassVar[Role]

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        body = inspect.signature(self.endpoint).parameters.get("body")

        async def handle(request: Request) -> Response:
            began, state = time.perf_counter(), request.app.state
            try:
                authorize(request.scope, state.options, self.role)
                arguments = request.path_params
                if body:
                    text = await _limited_body(request) or b"{}"
                    arguments = {**arguments, "body": body.annotation.model_validate_json(text)}
                result = await self.endpoint(request, **arguments)
                response = result if isinstance(result, Response) else json_response(result)
            except (HTTPException, ValueError, StoreError) as error:
                status, problem = self.refusal(request, error)
                response = json_response(problem, status)
                response.headers.update(getattr(error, "headers", None) or {})
            state.metrics.observe(self.path, response.status_code, time.perf_counter() - began)
            return response

        return handle

    def refusal(self, request: Request, error: Exception) -> tuple[int, dict[str, Any]]:
        status, detail = described(error)
        return status, {"detail": detail}


class PublicRoute(LeanRoute):
    role = Role.ANYONE


class DecideRoute(LeanRoute):
    role = Role.DECIDE


class AdminRoute(LeanRoute):
    role = Role.ADMIN


def router_of(route: type[LeanRoute], tag: str, problem: type = Problem) -> APIRouter:
    # LeanRoute checks the token itself; the dependency only puts it in the schema.
    token = [] if route.role is Role.ANYONE else [Security(HTTPBearer(auto_error=False))]
    problems: dict[int | str, dict[str, Any]] = {
        status: {"model": problem, "description": text} for status, text in PROBLEMS.items()
    }
    return APIRouter(route_class=route, tags=[tag], dependencies=token, responses=problems)


def hub_of(request: Request) -> Hub:
    hub: Hub = request.app.state.hub
    return hub


def json_response(content: Any, status: int = 200) -> Response:
    return Response(to_json(content), status, media_type="application/json")


def described(error: Exception) -> tuple[int, str]:
    """The status and the message for a refusal."""
    match error:
        case HTTPException():
            return error.status_code, error.detail
        case ValidationError():
            fault = error.errors(include_url=False, include_input=False)[0]
            place = UNION_MEMBER.sub("", ".".join(map(str, fault["loc"])))[:200] or "The body"
            return 400 if fault["type"] == "json_invalid" else 422, f"{place}: {fault['msg']}."
        case NotFoundError():
            return 404, str(error)
        case ConflictError():
            return 409, str(error)
        case StoreError():
            logging.getLogger("regretless").error("%s", error)
            return 503, "The store is full, busy or out of reach; the service's log says which."
    return 422, str(error)


async def _limited_body(request: Request) -> bytearray:
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > LARGEST_BODY:
                raise HTTPException(413, PROBLEMS[413])
    except ClientDisconnect:
        raise HTTPException(400, "The body was cut off.") from None
    return body
