"""Runs one layer test, and puts what it found on its report."""
