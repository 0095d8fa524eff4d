"""The two runners, and where their work executes."""
