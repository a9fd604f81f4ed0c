"""Sparse linear models, learned from a stream by FTRL-Proximal."""
