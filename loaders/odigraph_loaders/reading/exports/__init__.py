"""ODI's XML exports."""
