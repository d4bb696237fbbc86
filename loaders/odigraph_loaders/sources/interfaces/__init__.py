"""10g and 11g interfaces."""
