"""Variables, sequences, user functions and source columns in the text of a command."""
