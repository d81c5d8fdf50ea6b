"""Model inputs: one function and one registry entry for each feature."""
