"""Coordinate reference systems, building geometry and spatial Numba kernels."""
