"""Checks that every cited line holds the column that it is cited for. Run it on any exports:

python -m tests.logic.cited_lines FOLDER...
"""

import re
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from odigraph import ids
from odigraph.logic.lines import lines_naming
from tests.harvesting import Harvested

COMMENT = re.compile(r"--[^\n]*|/\*.*?\*/", re.DOTALL)


def names(text, column):
    return re.search(rf"(?<![\w$]){re.escape(column)}(?![\w$])", text, re.IGNORECASE) is not None


def check(graph):
    """Counts the references and flows by how they are cited, and lists those that are cited wrongly."""
    counts, faults = Counter(), []

    def command(step, on_source):
        return (graph.nodes[step].source_code if on_source else graph.nodes[step].code) or ""

    def judge(what, step, on_source, line, column):
        lines = re.split(r"\r\n?|\n", command(step, on_source))
        if line and line <= len(lines) and names(lines[line - 1], column):
            counts[f"{what} on a line that names the column"] += 1
        elif any(names(COMMENT.sub("", command(step, side)), column) for side in (False, True)):
            faults.append(f"{what} of {column} cites line {line} of {step}")
        else:
            counts[f"{what} whose column the step never spells"] += 1

    for edge in graph.edges:
        if edge.relation in ("reads", "writes") and edge.step:
            on_source = edge.attributes.get("on_source", False)
            for column in edge.attributes.get("columns", ()):
                cited = lines_naming(edge, column)
                for line in cited:
                    judge("references", edge.step, on_source, line, column)
                counts["references by a star or a position"] += not cited
    accessed = {(edge.step, edge.target) for edge in graph.edges if edge.relation in ("reads", "writes")}
    for flow in graph.flows:
        if ids.is_column(flow.source) and flow.step:
            if ids.is_column(flow.target) and (flow.step, ids.dataset_of(flow.source)) not in accessed:
                counts["flows whose value an earlier step or a variable brought"] += 1
            else:
                judge("flows", flow.step, flow.on_source, flow.line, ids.parts(flow.source)[-1])
    return counts, faults


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        found, wrong = check(Harvested(Path(folder), *sys.argv[1:]))
    print(*(f"{count:7,} {what}" for what, count in sorted(found.items())), *wrong, f"{len(wrong):7,} wrong", sep="\n")
    sys.exit(bool(wrong))
