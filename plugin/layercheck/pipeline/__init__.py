"""From a Case to a Verdict."""
