"""Cross-validated scores and model comparisons."""
