"""Server-side state of each dashboard session."""
