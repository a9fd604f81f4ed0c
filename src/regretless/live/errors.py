"""The errors that a caller may want to tell apart."""


class NotFoundError(ValueError):
    """No such store, experiment, decision, key or arm."""


class UnknownExperimentError(NotFoundError):
    """No such experiment."""


class ConflictError(ValueError):
    """The request contradicts what is already stored."""


class StoreError(OSError):
    """The store is full, busy or out of reach. Nothing is half written, and a retry is safe."""


class ReplacedError(StoreError):
    """Another store has taken this one's place, so the experiment must be opened again."""
