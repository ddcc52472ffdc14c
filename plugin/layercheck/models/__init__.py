"""Checks a whole model, and finds the layer that does not survive conversion."""
