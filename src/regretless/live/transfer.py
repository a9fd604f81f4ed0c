"""Copying an experiment's log to another store, which is both the backup and the move."""

from regretless.live import events
from regretless.live.clerk import PAGE, REPLICA, SCOREBOARD, Clerk
from regretless.live.errors import ConflictError
from regretless.live.store import Session
from regretless.live.transaction import Transaction


def copy_log(source: Clerk, target: Clerk) -> None:
    """Append to `target` what it lacks. Each page commits, so a copy that fails can resume."""
    if source.store.address == target.store.address:
        raise _already_in(target)
    is_done = False
    while not is_done:
        with (
            source.store.reading(source.number) as original,
            target.store.writing(target.number) as copy,
        ):
            shared = _shared_steps(original, copy, target.store.label)
            page = original.span(shared + 1, shared + PAGE)
            if missing := [event for event in page if event.kind != events.MOVED]:
                copy.append(missing)
        is_done = len(page) < PAGE
    target.save_progress()


def move_log(source: Clerk, target: Clerk) -> None:
    """Copy the bulk while writers go on, then shut them out and copy the rest."""
    copy_log(source, target)
    with source.current() as replica:
        is_moved = replica.is_moved
    if not is_moved:
        # Two addresses may lead to one database, and only writing to it can tell.
        probe = source.ask(Transaction.mark, events.TICK)
        with target.store.reading(target.number) as copy:
            if copy.event(probe.step) == probe:
                raise _already_in(target)
        source.ask(Transaction.mark, events.MOVED)
    copy_log(source, target)


def _already_in(target: Clerk) -> ValueError:
    return ValueError(f"The experiment is in {target.store.label} already. Name another store.")


def _shared_steps(original: Session, copy: Session, label: str) -> int:
    """The copy's length, once rid of the ticks that reports on it have added."""
    shared = length = copy.length()
    while (last := copy.event(shared)) and last != original.event(shared):
        if last.kind != events.TICK:
            raise ConflictError(
                f"The copy in {label} has decisions, rewards or changes that the original lacks. "
                "It has been left as it was. Copy to another store."
            )
        shared -= 1
    if shared < length:
        copy.cut_after(shared)
        copy.forget(REPLICA)
        copy.forget(SCOREBOARD)
    return shared
