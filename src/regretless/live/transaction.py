"""The rules: what each request adds to the log, or why it is refused."""

import json
import random
from collections.abc import Iterable
from typing import Any

import numpy as np

from regretless.bandits.contexts import Features
from regretless.bandits.rewards import RewardRange
from regretless.live import events
from regretless.live.answers import Assignment, Receipt
from regretless.live.contexts import context_text
from regretless.live.drawing import mix_and_draw
from regretless.live.errors import ConflictError, NotFoundError
from regretless.live.events import Event
from regretless.live.plan import checked_key, new_arm_name
from regretless.live.replica import ACTIVE, RETIRED, STATUS_AFTER, Replica
from regretless.live.store import Session

DRAW_STREAM = 0x5DEECE66D  # keeps the draw apart from the algorithm's own

_tokens = random.SystemRandom()


class Transaction:
    """Requests that are committed together, with the lock held and the replica up to date.

    Each request is checked in full before it changes the replica, so a refusal spoils no other.
    """

    def __init__(self, session: Session, replica: Replica, now: float) -> None:
        self._session, self._replica = session, replica
        self._now = max(now, replica.time)
        self.written: list[Event] = []
        self.is_midway = False  # whether an event is half applied
        self._by_key: dict[str, Event] = {}
        self._answers: dict[int, list[tuple[str, float]]] = {}

    def choose(self, key: Any = None, context: Any = None, allowed: Any = None) -> Assignment:
        replica = self._replica
        offered = replica.active if allowed is None else self._among(allowed)
        if key is not None and (earlier := self._keyed(key := checked_key(key))):
            return self._assignment(earlier, True, offered)
        if not any(offered):
            raise ConflictError("Every allowed arm is paused or retired.")
        text = None if context is None else context_text(context)
        if text and not replica.features:  # it is only logged, but must be fit to export
            Features().read(json.loads(text), replica.spellings(len(offered)))
        (_, learner), round = replica.situated(offered, text), replica.decisions + 1
        chances = np.array(learner.distribution(round), "<f8")
        key_of_draws = learner.desk.key ^ DRAW_STREAM
        mask = np.frombuffer(offered, np.uint8)
        arm = mix_and_draw(chances, mask, replica.plan.explore, key_of_draws, round)
        if arm < 0:
            raise ValueError(f"{learner.algorithm.name} gave no valid probabilities.")
        decision = self._write(
            events.DECISION,
            arm=arm,
            round=round,
            probability=float(chances[arm]),
            allowed=offered,
            distribution=chances.tobytes(),
            context=text,
            key=key,
        )
        if key is not None:
            self._by_key[key] = decision
        return self._assignment(decision, False, offered)

    def reward(self, id: Any, reward: Any, key: Any = None, correct: bool = False) -> Receipt:
        plan = self._replica.plan
        reward = RewardRange(plan.reward_range).checked(reward)
        decision = self._decision(id, key)
        if (earlier := self._answers.get(decision.step)) is None:
            earlier = self._answers[decision.step] = self._session.answers(decision.step)
        # A retry of the first reward may well arrive after its correction.
        for kind, value in earlier[-1:] if correct else earlier[::-1]:
            if value == reward:
                return Receipt(decision.id, reward, kind == events.REWARD, True)
        replaced = earlier[-1][1] if earlier else None
        if earlier and not correct:
            raise ConflictError(
                f"Decision {decision.id} already has the reward {replaced:g}. "
                f"To replace it with {reward:g}, send that as a correction."
            )
        in_time = self._now < decision.time + plan.reward_window
        answer = self._write(
            events.REWARD if in_time else events.LATE,
            arm=decision.arm,
            round=decision.round,
            probability=decision.probability,
            note=decision.note,
            allowed=decision.allowed,
            context=decision.context,
            decision=decision.step,
            reward=reward,
            replaces=replaced,
        )
        earlier.append((answer.kind, reward))
        return Receipt(decision.id, reward, in_time, False)

    def add_arm(self, arm: Any) -> None:
        replica = self._replica
        name = new_arm_name(arm.item() if isinstance(arm, np.generic) else arm, ())
        if any(tally.name == name and tally.status == ACTIVE for tally in replica.arms):
            return
        new_arm_name(name, (tally.name for tally in replica.arms))
        if len(replica.arms) == replica.plan.max_arms:
            raise ConflictError(
                f"Cannot add {name!r}: this experiment has had its max_arms of "
                f"{replica.plan.max_arms}, on which the verdict's guarantee rests. "
                "Create another with a larger max_arms."
            )
        replica.learner.require("inherit", "add an arm")
        self._write(events.ADD, arm=len(replica.arms), name=json.dumps(name))

    def change_arm(self, arm: Any, change: str) -> None:
        replica = self._replica
        number = replica.number(arm)
        tally = replica.arms[number]
        if tally.status == STATUS_AFTER[change]:
            return
        if tally.status == RETIRED:
            raise ConflictError(f"The arm {tally.name!r} is retired, which is for good.")
        if tally.status == ACTIVE and sum(replica.active) == 1:
            raise ConflictError(f"{tally.name!r} is the last active arm. Resume or add another.")
        self._write(change, arm=number)

    def mark(self, kind: str) -> Event:
        return self._write(kind)

    def resume_on(self, replica: Replica) -> None:
        """Go on with `replica`, fresh from the log, since an event failed halfway into ours."""
        for event in self.written:
            replica.apply(event)
        self._replica, self.is_midway = replica, False

    def _write(self, kind: str, **fields: Any) -> Event:
        replica = self._replica
        if replica.is_moved:
            raise ConflictError("This experiment has moved to another store. Use that one.")
        event = Event(replica.step + 1, kind, self._now, _tokens.getrandbits(32), **fields)
        self.is_midway = True
        if note := replica.apply(event):
            event = event._replace(note=note)
        self.written.append(event)
        self.is_midway = False
        return event

    def _among(self, allowed: Any) -> bytes:
        if isinstance(allowed, str) or not isinstance(allowed, Iterable):
            raise ValueError(f"allowed must be a list of arms, such as [{allowed!r}].")
        if not (numbers := {self._replica.number(arm) for arm in allowed}):
            raise ValueError("allowed is empty. Allow at least one arm.")
        return bytes(on and number in numbers for number, on in enumerate(self._replica.active))

    def _keyed(self, key: str) -> Event | None:
        return self._by_key.get(key) or self._session.keyed(key)

    def _decision(self, id: Any, key: Any) -> Event:
        if (id is None) is (key is None):
            raise ValueError("Name the decision by exactly one of its id and its key.")
        if key is not None:
            if decision := self._keyed(checked_key(key)):
                return decision
            raise NotFoundError(f"No decision has been made for the key {key!r}.")
        id = id.id if isinstance(id, Assignment) else id
        if isinstance(id, str) and (parts := events.DECISION_ID.fullmatch(id)):
            decision = self._session.event(int(parts[1]))
            if decision and decision.kind == events.DECISION and decision.id == id:
                return decision
        raise NotFoundError(f"This experiment has made no decision with the id {id!r:.60}.")

    def _assignment(self, decision: Event, repeated: bool, offered: bytes) -> Assignment:
        arm, available = self._replica.arms[decision.arm].name, bool(offered[decision.arm])
        return Assignment(
            decision.id, arm, decision.probability, repeated, available, decision.distribution
        )
