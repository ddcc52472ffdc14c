"""Views of results files: the scoreboard and the diff."""
