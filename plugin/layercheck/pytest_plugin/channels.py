"""The names under which a test's process sends things to the controller."""

PAYLOAD = "layercheck"
"""An attribute of a test's report."""
WORKER_OUTPUT = "layercheck"
"""A key in xdist's `workeroutput`."""
REPORTER = "layercheck-reporter"
"""The controller's plugin, for a run without xdist."""
