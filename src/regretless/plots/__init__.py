"""The plot style, and figures drawn from plain arrays."""
