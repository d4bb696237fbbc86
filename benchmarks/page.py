"""The diagram in Chromium with 150 tables, and with two tables of 1,000 columns.

python -m benchmarks.page

The figures are CPU time: of the server, and of the browser's main thread, which is what makes a page stutter.
"""

import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import psutil
from playwright.sync_api import Page

from benchmarks.harvest import Row
from benchmarks.service import serving
from tests.chromium import chromium
from tests.graphs import Sketch

LAYERS, TABLES_PER_LAYER, COLUMNS, FRAMES = 10, 15, 1_000, 60
DRAW_SECONDS, FRAME_MILLISECONDS = 1.0, 16.7
SCROLL = """async (frames) => {
    for (let frame = 0; frame < frames; frame++) {
        document.querySelector(".viewport").scrollBy(12, 12);
        await new Promise(requestAnimationFrame);
    }
}"""


def estate() -> Sketch:
    sketch = Sketch()
    for layer in range(1, LAYERS):
        for table in range(TABLES_PER_LAYER):
            sources = " ".join(f"DEEP.T{layer - 1}_{(table + shift) % TABLES_PER_LAYER}(X)" for shift in (0, 1, 4))
            sketch.job(f"mapping:M{layer}_{table}", f"insert DEEP.T{layer}_{table}(X) < {sources}")
    columns = ",".join(f"C{number}" for number in range(COLUMNS))
    sketch.job("mapping:WIDE", f"insert B.WIDE({columns}) < A.WIDE({columns})")
    return sketch


def rows(page: Page, url: str, server: psutil.Process) -> Iterator[Row]:
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def cost(action: Callable[[], object]) -> tuple[float, float]:
        def used() -> tuple[float, float]:
            metrics = {one["name"]: one["value"] for one in session.send("Performance.getMetrics")["metrics"]}
            return sum(server.cpu_times()[:2]), metrics["TaskDuration"]

        before = used()
        action()
        after = used()
        return after[0] - before[0], after[1] - before[1]

    def drawn(name: str, query: str, wires: int) -> Iterator[Row]:
        def draw() -> None:
            page.goto(f"{url}#/lineage?{query}")
            page.wait_for_function(f"() => document.querySelectorAll('.wire').length === {wires}", polling=200)
            page.evaluate("new Promise(requestAnimationFrame)")

        served, browsed = cost(draw)
        yield Row(f"{name}: draw, s", f"server {served:.2f}, browser {browsed:.2f}", served + browsed, DRAW_SECONDS)
        frame = cost(lambda: page.evaluate(SCROLL, FRAMES))[1] / FRAMES * 1000
        yield Row(f"{name}: a frame of scrolling, ms", f"edges: {wires}", frame, FRAME_MILLISECONDS)

    page.goto(f"{url}#/lineage?name=A.WIDE")
    page.wait_for_selector(".box")
    wide = [f"dataset:oracle://db|{schema}|WIDE" for schema in "AB"]
    opened = "name=B.WIDE" + "".join(f"&open={table}" for table in wide)
    yield from drawn("150 tables", "name=schema:DEEP", (LAYERS - 1) * TABLES_PER_LAYER * 3)
    yield from drawn("1,000 columns, as they open", opened, 30)
    yield from drawn("1,000 columns, all shown", opened + "".join(f"&whole={table}" for table in wide), COLUMNS)


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(estate().save(Path(folder))) as (port, server),
        chromium() as browser,
    ):
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        found = list(rows(page, f"http://127.0.0.1:{port}/", server))
    print("| Measure | Figures | Result | Target | |", "|---|---|---|---|---|", *found, sep="\n")
    sys.exit(not all(row.is_met for row in found))


if __name__ == "__main__":
    main()
