"""The compiled fast path, and the only package that knows Numba's internals."""
