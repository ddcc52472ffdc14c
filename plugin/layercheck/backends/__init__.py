"""Converters with their CPU runtimes, one file each."""
