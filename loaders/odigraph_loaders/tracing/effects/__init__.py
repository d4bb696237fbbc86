"""What a command does to tables, files and other jobs, once its text is known."""
