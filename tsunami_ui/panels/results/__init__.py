"""Sections of the Map, Impact, What if and Tour pages."""
