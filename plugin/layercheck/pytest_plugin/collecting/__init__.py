"""Finds layer tests, and makes one item of each for each target."""
