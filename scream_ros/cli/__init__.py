"""The `scream-ros` command: one module for each subcommand."""
