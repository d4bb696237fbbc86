"""Projects, folders, models and datastores."""
