"""What happens in the one process that sees every report."""
