"""Message translation, number formatting and rounding for display."""
