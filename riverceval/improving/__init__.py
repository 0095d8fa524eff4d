"""`improve`: a search for an edit to a skill, which only held-out cases can prove."""
