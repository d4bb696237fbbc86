"""What the web page asks for beyond REST: a laid-out lineage diagram, and the evidence for one of its edges."""
