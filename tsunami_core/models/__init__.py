"""Damage models: estimators, their metadata and the model file."""
