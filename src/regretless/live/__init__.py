"""Durable experiments, their HTTP service and its dashboard."""
