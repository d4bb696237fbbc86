import { address, get, getList } from "../api.js";
import { h } from "../dom.js";
import { empty, gapItem, list, notice } from "../parts.js";
import { href } from "../routes.js";
import { counted, heading, number } from "../words.js";

const reach = (gap) =>
  gap.hides > 0 && !gap.dormant && h("span.muted.end", `puts ${counted(gap.hides, "dataset")} in doubt`);

export async function gaps(parameters) {
  const reason = parameters.get("reason");
  const [{ items, truncated }, overview] = await Promise.all([
    getList("api/v1/gaps", { reason }),
    get("api/v1/overview"),
  ]);
  const filter = (key, name, count) =>
    h(
      "a",
      { id: `reason-${key}`, href: href("gaps", { reason: key }), "aria-current": key === reason && "true" },
      name,
      h("b", number(count)),
    );
  const content = h(
    "div.page",
    h("h1", "Gaps"),
    h("p.muted", "What could not be traced, so lineage may be missing there. Those that hide the most come first."),
    h(
      "div.toolbar",
      h(
        "nav.segments",
        { "aria-label": "Reason" },
        filter(null, "All", overview.counts.gap ?? 0),
        Object.entries(overview.gaps).map(([key, count]) => filter(key, heading(key), count)),
      ),
      h(
        "a.button.end",
        { href: address("api/v1/gaps", { reason, format: "csv", limit: 100000 }), download: true },
        "Download CSV",
      ),
    ),
    truncated && notice(`These are the first ${number(items.length)}. The CSV file has more.`),
    h("section.card", items.length ? list(items, (gap) => gapItem(gap, reach(gap))) : empty("There are none.")),
  );
  return { title: "Gaps", content };
}
