"""Sections of the Features, Model, Scores and Fragility pages."""
