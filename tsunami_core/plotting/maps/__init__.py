"""Interactive pydeck maps, their tiles, and static map images."""
