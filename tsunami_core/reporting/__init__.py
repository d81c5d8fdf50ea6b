"""Results as text, tables and the briefing."""
