"""A view turns a result into one Report, and a format turns any Report into text."""
