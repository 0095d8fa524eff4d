"""The one way to call a model or a command, and to record what it said. Reviewers, judges and planners share it."""
