"""Plain data and pure functions. Nothing here reads or writes."""
