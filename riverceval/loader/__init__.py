"""Reads every file that users write or save. Outside formats end here."""
