"""Fragility curves with uncertainty bands, from a model or fitted to a survey."""
