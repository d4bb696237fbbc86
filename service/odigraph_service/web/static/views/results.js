import { getList } from "../api.js";
import { h } from "../dom.js";
import { empty, kindTag, link, notice, table } from "../parts.js";
import { changed } from "../routes.js";

const LIMIT = 500;
const KINDS = { "": "All", table: "Tables", column: "Columns", job: "Jobs", schema: "Schemas" };

export async function results(parameters) {
  const text = parameters.get("text");
  const chosen = parameters.get("kind") ?? "";
  const { items, truncated } = await getList("api/v1/search", { text, kind: chosen, limit: LIMIT });
  const filter = ([kind, name]) =>
    h("a", { id: `kind-${kind}`, href: changed({ kind }), "aria-current": kind === chosen && "true" }, name);
  const columns = { Name: link, Kind: kindTag, Database: (thing) => h("span.muted", thing.database) };
  const content = h(
    "div.page",
    h("h1", `Results for “${text}”`),
    h("div.toolbar", h("nav.segments", { "aria-label": "Kind" }, Object.entries(KINDS).map(filter))),
    truncated && notice(`These are the first ${LIMIT}. Type more of the name, or choose a kind.`),
    h("section.card", items.length ? table(items, columns) : empty("No name holds that text.")),
  );
  return { title: text, content };
}
