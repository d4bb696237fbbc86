"""The second stage for a job: the values and options that its callers give it."""
