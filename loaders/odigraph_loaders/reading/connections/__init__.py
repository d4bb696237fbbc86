"""Read-only connections to the databases that hold a repository or a data dictionary."""
