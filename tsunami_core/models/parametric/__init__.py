"""Fragility curves with a closed form, and their fitting methods."""
