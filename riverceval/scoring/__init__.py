"""Turns findings into passes, failures, counts and verdicts."""
