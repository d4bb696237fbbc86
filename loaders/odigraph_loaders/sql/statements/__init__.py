"""What each kind of statement does to tables."""
