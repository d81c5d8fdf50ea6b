"""Damage scales, intensity measures, taxonomy, column roles, units and input limits."""
