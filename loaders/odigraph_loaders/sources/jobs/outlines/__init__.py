"""The first stage for a job: its rows become an outline of steps."""
