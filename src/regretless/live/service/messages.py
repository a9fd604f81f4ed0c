"""The bodies of requests and answers. The library checks what they mean."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from regretless.live.limits import (
    DEFAULT_ALPHA,
    DEFAULT_EXPLORE,
    DEFAULT_WINDOW,
    EXPERIMENT_NAME,
    LARGEST_BATCH,
    MOST_ARMS,
)

Arm = str | int
Arms = Annotated[list[Arm], Field(max_length=MOST_ARMS)]
Context = list[Any] | dict[str, Any]


class Message(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class NewExperiment(Message):
    name: str = Field(pattern=f"^{EXPERIMENT_NAME}$", examples=["headline"])
    arms: Arms = Field(examples=[["a", "b"]])
    algorithm: str | None = Field(
        None,
        pattern=r"^[A-Za-z0-9_-]+(:.*)?$",  # a dotted name would import a module
        max_length=500,
        description="A built-in algorithm, spelled as on the command line.",
    )
    reward_range: tuple[float, float] = (0, 1)
    reward_window: float | str = Field(DEFAULT_WINDOW, description="Seconds, or like 30m or 7d.")
    default_reward: float | None = None
    explore: float = DEFAULT_EXPLORE
    alpha: float = DEFAULT_ALPHA
    max_arms: int | None = None
    horizon: int | None = None
    seed: int | None = None


class DecisionRequest(Message):
    key: str | int | None = Field(default=None, description="A visitor. A key keeps its decision.")
    context: Context | None = None
    allowed: Arms | None = Field(
        default=None, description="The only arms that this decision may have."
    )


class RewardRequest(Message):
    id: str | None = Field(default=None, description="The decision's id. Give this or the key.")
    key: str | int | None = None
    reward: float | bool
    correct: bool = Field(False, description="Whether this replaces an earlier reward.")


class DecisionBatch(Message):
    decisions: list[DecisionRequest] = Field(max_length=LARGEST_BATCH)


class RewardBatch(Message):
    rewards: list[RewardRequest] = Field(max_length=LARGEST_BATCH)


class NewArm(Message):
    arm: Arm


class ArmChange(Message):
    arm: Arm
    status: Literal["active", "paused", "retired"]


class Problem(BaseModel):
    detail: str


class Refusal(Problem):
    status: int = Field(description="The status that this item would have had if sent alone.")


class Decision(BaseModel):
    id: str
    arm: Arm
    probability: float
    repeated: bool = Field(description="Whether the key had this decision already.")
    available: bool = Field(description="False if the key's arm is now paused or not allowed.")


class Receipt(BaseModel):
    id: str
    reward: float
    counted: bool = Field(description="False if it missed the reward window.")
    repeated: bool = Field(description="Whether this reward had been sent before.")


class Decisions(BaseModel):
    decisions: list[Decision | Refusal]


class Receipts(BaseModel):
    rewards: list[Receipt | Refusal]


class Estimate(BaseModel):
    value: float
    low: float
    high: float


class ArmReport(BaseModel):
    arm: Arm
    status: Literal["active", "paused", "retired"]
    decisions: int
    share: float
    rewards: int
    late_rewards: int
    mean_reward: float | None
    estimate: Estimate | None


class Report(BaseModel):
    name: str
    winner: Arm | None
    sentence: str
    decisions: int
    rewards: int
    late_rewards: int
    open_decisions: int
    matured_decisions: int
    arms: list[ArmReport]
    gain: Estimate | None
    verdict: dict[str, Any]
    settings: dict[str, Any]
    moved: bool


class Reports(BaseModel):
    experiments: list[Report]
    problems: list[str] = Field(description="Why any other experiment cannot be opened.")


class TrafficPoint(BaseModel):
    decisions: int
    time: float
    counts: list[int]


class RewardPoint(BaseModel):
    decisions: int
    time: float
    rewards: list[Estimate | None]


class History(BaseModel):
    traffic: list[TrafficPoint]
    rewards: list[RewardPoint]
