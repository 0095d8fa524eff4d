"""The runs that are saved on this machine, and their trend."""
