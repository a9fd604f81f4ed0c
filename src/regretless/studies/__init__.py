"""Whole grids of simulations from one file: stored, resumed, spread and reported."""
