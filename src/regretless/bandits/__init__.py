"""Bandit algorithms, one to a file, and `Bandit`, which runs one a decision at a time."""
