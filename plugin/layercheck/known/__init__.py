"""Known failures: their files, their matcher and their updater."""
