"""A module for each command, with a `run` that returns the exit code. Only the one in use is imported."""
