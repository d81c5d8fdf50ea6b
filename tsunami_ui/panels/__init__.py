"""Page sections, grouped as in the navigation."""
