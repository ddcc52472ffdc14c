"""The part of a bundle's repro.py that drives a runtime: one template for each backend module, under its name."""
