"""The stages of a run, each a function in a file of its name: plan, collect, parse, judge, score and gate."""
