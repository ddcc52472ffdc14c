"""Everything that needs TensorFlow: turning a graph into a Case, and running the reference."""
