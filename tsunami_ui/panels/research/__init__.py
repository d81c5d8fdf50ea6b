"""Sections of the Feature sets, Fit curves and Compare pages."""
