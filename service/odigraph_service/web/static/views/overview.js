import { get } from "../api.js";
import { h } from "../dom.js";
import { bars, card, empty, figure, link, table } from "../parts.js";
import { href } from "../routes.js";
import { counted, heading, isJob, jobCount, number, provenance, sum } from "../words.js";

const OUTCOMES = { traced: "traced", irrelevant: "move no data", gap: "not fully traced" };

function coverageCard(coverage, total) {
  const parts = Object.entries(OUTCOMES).map(([key, words]) => ({ key, words, count: coverage[key] ?? 0 }));
  return card(
    "Coverage",
    h("p.muted", `What became of the ${counted(total, "command")} in the repository.`),
    h(
      "div.bar.stacked",
      parts.map(({ key, count }) => h("span", { class: `outcome-${key}`, style: { flex: count } })),
    ),
    h(
      "ul.key",
      parts.map(({ key, words, count }) => h("li", h("i", { class: `outcome-${key}` }), `${number(count)} ${words}`)),
    ),
  );
}

export async function overview() {
  const found = await get("api/v1/overview");
  const { counts, coverage } = found;
  const commands = sum(Object.values(coverage));
  // Rounded down, so that 100% means no gap at all.
  const covered = Math.floor((1000 * (commands - (coverage.gap ?? 0))) / commands) / 10;
  const jobs = Object.entries(counts)
    .filter(([kind]) => isJob({ kind }))
    .sort((a, b) => b[1] - a[1]);
  const reasons = Object.entries(found.gaps).map(([reason, count]) => [
    h("a", { href: href("gaps", { reason }) }, heading(reason)),
    count,
  ]);
  const busiest = table(found.busiest, {
    Table: link,
    "#Read by": (dataset) => counted(dataset.readers, "job"),
    "#Written by": (dataset) => counted(dataset.writers, "job"),
    "#": (dataset) => h("a", { href: href("impact", { name: dataset.id }) }, "What breaks?"),
  });
  const content = h(
    "div.page",
    h("h1", "Overview"),
    h("p.muted", provenance(found)),
    h(
      "div.figures",
      figure(number(counts.dataset ?? 0), "tables, views and files"),
      figure(number(counts.column ?? 0), "columns"),
      figure(number(jobCount(counts)), "jobs"),
      figure(number(counts.flows ?? 0), "flows between columns"),
      commands > 0 && figure(`${covered}%`, "coverage"),
      figure(number(counts.gap ?? 0), "gaps", href("gaps")),
    ),
    h(
      "div.split",
      card("Busiest tables", found.busiest.length ? busiest : empty("No job reads or writes a table.")),
      h(
        "div",
        commands > 0 && coverageCard(coverage, commands),
        card("Gaps", reasons.length ? bars(reasons, "outcome-gap") : empty("Everything was traced.")),
        jobs.length > 0 && card("Jobs", bars(jobs.map(([kind, count]) => [`${heading(kind)}s`, count]))),
      ),
    ),
  );
  return { title: "Overview", content };
}
