"""The limits and defaults of experiments. It imports nothing, so `--help` can show them."""

DEFAULT_ALPHA = 0.05
DEFAULT_EXPLORE = 0.5
DEFAULT_WINDOW = "1h"

EXPERIMENT_NAME = r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}"
MOST_ARMS = 100  # the verdict's cost for each decision grows with the square of this
LONGEST_ARM = 200
LONGEST_KEY = 256
LONGEST_CONTEXT = 100_000  # characters of JSON
MOST_EXPORTED_FEATURES = 1_000
LARGEST_CALL = 100_000  # requests from Python; other writers wait while they are committed
LARGEST_BATCH = 1_000  # requests over HTTP
LARGEST_BODY = 2**20  # bytes
