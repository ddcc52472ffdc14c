"""Keeps what a run finds: its results, bundles, known failures and summary. It knows nothing of pytest."""
