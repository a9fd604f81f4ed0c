"""The service's own routes."""

import asyncio
from typing import Annotated, Any

from fastapi import Path, Request, Response
from fastapi.responses import PlainTextResponse

from regretless.live import events
from regretless.live.clerk import Request as Work
from regretless.live.experiment import Experiment
from regretless.live.service import messages
from regretless.live.service.routing import (
    AdminRoute,
    DecideRoute,
    PublicRoute,
    described,
    hub_of,
    router_of,
)
from regretless.live.transaction import Transaction

Name = Annotated[str, Path(examples=["headline"])]
NO_BODY = messages.DecisionRequest()
CHANGES = {"active": events.RESUME, "paused": events.PAUSE, "retired": events.RETIRE}

deciding = router_of(DecideRoute, "Decide and reward")
managing = router_of(AdminRoute, "Read and manage")
public = router_of(PublicRoute, "Health")


@deciding.post("/experiments/{name}/decisions", response_model=messages.Decision)
async def decide(request: Request, name: Name, body: messages.DecisionRequest = NO_BODY) -> Any:
    """Draw an arm. The body may be empty."""
    method, arguments = _choosing(body)
    return (await hub_of(request).ask(name, method, *arguments)).to_dict()


@deciding.post("/experiments/{name}/rewards", response_model=messages.Receipt)
async def reward(request: Request, name: Name, body: messages.RewardRequest) -> Any:
    """Reward a decision. Sending the same reward again succeeds and changes nothing."""
    method, arguments = _rewarding(body)
    return (await hub_of(request).ask(name, method, *arguments)).to_dict()


@deciding.post("/experiments/{name}/decisions/batch", response_model=messages.Decisions)
async def decide_many(request: Request, name: Name, body: messages.DecisionBatch) -> Any:
    """Many decisions. Each item succeeds or is refused by itself."""
    outcomes = await hub_of(request).perform(name, list(map(_choosing, body.decisions)))
    return {"decisions": list(map(_item, outcomes))}


@deciding.post("/experiments/{name}/rewards/batch", response_model=messages.Receipts)
async def reward_many(request: Request, name: Name, body: messages.RewardBatch) -> Any:
    """Many rewards. Each item succeeds or is refused by itself."""
    outcomes = await hub_of(request).perform(name, list(map(_rewarding, body.rewards)))
    return {"rewards": list(map(_item, outcomes))}


@managing.get("/experiments", response_model=messages.Reports)
async def list_experiments(request: Request) -> Any:
    """Every experiment's report."""
    reports, problems = await hub_of(request).reports()
    return {"experiments": [report.to_dict() for report in reports], "problems": problems}


@managing.post("/experiments", response_model=messages.Report)
async def create(request: Request, body: messages.NewExperiment) -> Any:
    """Create an experiment. If it exists with these very settings, nothing changes."""
    await asyncio.to_thread(Experiment.create, hub_of(request).store, **dict(body))
    return await report(request, body.name)


@managing.get("/experiments/{name}", response_model=messages.Report)
async def report(request: Request, name: Name) -> Any:
    """Traffic and reward by arm, and the verdict."""
    return (await hub_of(request).report(name)).to_dict()


@managing.get("/experiments/{name}/history", response_model=messages.History)
async def history(request: Request, name: Name) -> Any:
    """Decisions by arm and estimated rewards so far, at up to 65 moments each."""
    return (await hub_of(request).report(name)).history


@managing.post("/experiments/{name}/arms", response_model=messages.Report)
async def add_arm(request: Request, name: Name, body: messages.NewArm) -> Any:
    """Add an arm, if `max_arms` leaves room."""
    await hub_of(request).ask(name, Transaction.add_arm, body.arm)
    return await report(request, name)


@managing.patch("/experiments/{name}/arms", response_model=messages.Report)
async def change_arm(request: Request, name: Name, body: messages.ArmChange) -> Any:
    """Pause, resume or retire an arm."""
    await hub_of(request).ask(name, Transaction.change_arm, body.arm, CHANGES[body.status])
    return await report(request, name)


@managing.get("/metrics", response_class=PlainTextResponse)
async def metrics(request: Request) -> Response:
    """Prometheus metrics, summed over all workers."""
    reports, _ = await hub_of(request).reports()
    text = request.app.state.metrics.text(reports)
    return PlainTextResponse(text, media_type="text/plain; version=0.0.4")


@public.get("/health")
async def health(request: Request) -> dict[str, str]:
    """Whether the store can be read."""
    await hub_of(request).names()
    return {"status": "ok"}


def _choosing(asked: messages.DecisionRequest) -> Work:
    return Transaction.choose, (asked.key, asked.context, asked.allowed)


def _rewarding(asked: messages.RewardRequest) -> Work:
    return Transaction.reward, (asked.id, asked.reward, asked.key, asked.correct)


def _item(outcome: Any) -> Any:
    if not isinstance(outcome, ValueError):
        return outcome.to_dict()
    status, detail = described(outcome)
    return {"status": status, "detail": detail}
