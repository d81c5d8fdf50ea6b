"""The user's inputs and settings, their loading and the project file."""
