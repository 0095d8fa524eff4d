"""From each kind of result to a Report."""
