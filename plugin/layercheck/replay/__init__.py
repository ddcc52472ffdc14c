"""Runs a bundle again, and makes it smaller."""
