"""The process in which a backend runs, and its supervisor."""
