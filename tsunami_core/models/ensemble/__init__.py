"""Tree ensembles and the recommended model."""
