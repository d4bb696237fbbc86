"""OS commands, and the harvested shell scripts, SQL*Plus scripts and control files that they name."""
