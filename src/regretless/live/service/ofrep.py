"""OpenFeature's remote evaluation protocol: a flag is an experiment, and its value an arm."""

import asyncio
import hashlib
from typing import Annotated, Any, Literal

from fastapi import Path, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from regretless.live.errors import UnknownExperimentError
from regretless.live.service.messages import Arm, Arms, Context
from regretless.live.service.routing import (
    DecideRoute,
    described,
    hub_of,
    json_response,
    router_of,
)
from regretless.live.transaction import Transaction


class EvaluationContext(BaseModel):
    """Attributes other than these are ignored."""

    model_config = ConfigDict(strict=True, allow_inf_nan=False)

    targetingKey: str | None = Field(default=None, description="The visitor's key.")
    features: Context | None = Field(default=None, description="The decision's context.")
    allowed: Arms | None = None
    experiments: list[str] | None = Field(default=None, description="In bulk, evaluate only these.")


class Evaluation(BaseModel):
    context: EvaluationContext = EvaluationContext()


class Flag(BaseModel):
    key: str
    value: Arm
    variant: str
    reason: Literal["SPLIT"]
    metadata: dict[str, str | float | bool]


class Failure(BaseModel):
    key: str | None = None
    errorCode: str
    errorDetails: str


class Flags(BaseModel):
    flags: list[Flag | Failure]


class MissingKeyError(ValueError):
    pass


class OfrepRoute(DecideRoute):
    def refusal(self, request: Request, error: Exception) -> tuple[int, dict[str, Any]]:
        return _failure(request.path_params.get("key"), error)


router = router_of(OfrepRoute, "OpenFeature", Failure)


@router.post("/ofrep/v1/evaluate/flags/{key}", response_model=Flag)
async def evaluate_flag(
    request: Request, key: Annotated[str, Path(examples=["headline"])], body: Evaluation
) -> Any:
    """The arm of the experiment `key` for the context's `targetingKey`."""
    context = body.context
    arguments = _visitor(context), context.features, context.allowed
    decision = await hub_of(request).ask(key, Transaction.choose, *arguments)
    return {
        "key": key,
        "value": decision.arm,
        "variant": str(decision.arm),
        "reason": "SPLIT",
        "metadata": {
            "id": decision.id,
            "probability": decision.probability,
            "available": decision.available,
        },
    }


@router.post(
    "/ofrep/v1/evaluate/flags", response_model=Flags, responses={304: {"description": "Unchanged."}}
)
async def evaluate_flags(request: Request, body: Evaluation) -> Response:
    """The visitor's arm in every experiment, which makes a decision in each."""

    async def flag(name: str) -> Any:
        try:
            return await evaluate_flag(request, name, body)
        except ValueError as error:
            return _failure(name, error)[1]

    _visitor(body.context)
    wanted = body.context.experiments
    names = [name for name in await hub_of(request).names() if wanted is None or name in wanted]
    response = json_response({"flags": await asyncio.gather(*map(flag, names))})
    tag = f'"{hashlib.sha256(response.body).hexdigest()[:32]}"'
    if tag in request.headers.get("if-none-match", ""):
        response = Response(status_code=304)
    response.headers["ETag"] = tag
    return response


def _visitor(context: EvaluationContext) -> str:
    if not context.targetingKey:
        raise MissingKeyError("The context needs a targetingKey, so that a visitor keeps one arm.")
    return context.targetingKey


def _failure(flag: str | None, error: Exception) -> tuple[int, dict[str, Any]]:
    status, detail = described(error)
    if isinstance(error, UnknownExperimentError):
        code = "FLAG_NOT_FOUND"
    elif isinstance(error, MissingKeyError):
        status, code = 400, "TARGETING_KEY_MISSING"
    elif status in (404, 422):
        status, code = 400, "INVALID_CONTEXT"
    elif status == 409:
        status, code = 400, "GENERAL"
    else:
        code = "PARSE_ERROR" if status == 400 else "GENERAL"
    named = {} if flag is None else {"key": flag}
    return status, {**named, "errorCode": code, "errorDetails": detail}
