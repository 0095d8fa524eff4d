"""Everything that can review a change."""
