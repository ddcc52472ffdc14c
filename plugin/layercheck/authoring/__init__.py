"""The ways to write a layer test by hand."""
