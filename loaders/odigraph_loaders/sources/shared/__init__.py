"""What several sources need: row helpers, the index of jobs, shortcuts and frequencies."""
