"""The HTTP service and its dashboard. It needs the `server` extra."""
