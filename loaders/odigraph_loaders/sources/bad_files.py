"""The input files that could not be read, or not whole, as gaps."""

from collections.abc import Iterator

from odigraph.gap_reasons import Reason
from odigraph_loaders.sources.fragment import Fragment
from odigraph_loaders.sources.protocol import GraphSource
from odigraph_loaders.trace import Gap


class BadFileSource(GraphSource):
    def fragments(self) -> Iterator[Fragment]:
        fragment = Fragment()
        for bad in self.inputs.staged.bad_files:
            fragment.add_gap(None, None, Gap(Reason.BAD_FILE, str(bad), bad.line), file=bad.label)
        for label, gap in self.inputs.staged.misread:
            fragment.add_gap(None, None, gap, file=label)
        yield fragment
