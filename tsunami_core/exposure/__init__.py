"""The building inventory, its joins, its damage labels and the site layers around it."""
