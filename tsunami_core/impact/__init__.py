"""Totals, uncertainty ranges, repair costs and interventions."""
