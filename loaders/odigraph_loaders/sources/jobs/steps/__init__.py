"""The last stage for a job: its steps are traced and recorded in a fragment."""
