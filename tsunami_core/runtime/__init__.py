"""Caching, threads and progress reporting."""
