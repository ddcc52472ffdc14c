"""Cases, comparison and verdicts as plain data. Imports neither pytest, TensorFlow nor a runtime."""
