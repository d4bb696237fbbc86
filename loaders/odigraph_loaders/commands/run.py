"""What one run of a job remembers from task to task."""

from odigraph_loaders.sql import Tracer


class Run:
    def __init__(self) -> None:
        self.sql = Tracer()
