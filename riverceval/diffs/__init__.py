"""Reads unified diffs, from git or typed by hand."""
