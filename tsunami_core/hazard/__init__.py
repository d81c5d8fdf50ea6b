"""Sampling of intensity measures and ground elevation at buildings."""
