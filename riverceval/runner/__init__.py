"""One runner with two tasks, reviews and the planner. Repeats, recordings, `--against` and forecasts serve both."""
