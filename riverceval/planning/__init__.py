"""Which skills apply to a change, and in what order."""
