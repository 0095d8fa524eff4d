"""The rule engine: findings from patterns, with no model."""
