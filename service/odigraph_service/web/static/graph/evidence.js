// The panel behind an edge: the job, the step, and the code with its lines marked.

import { stepCode } from "../code.js";
import { h } from "../dom.js";
import { empty, kindTag, link, list, tag } from "../parts.js";
import { stepHref } from "../routes.js";
import { counted, label, spoken } from "../words.js";

const FEW_USES = 3;

function useItem({ source, target, subtype, line, expression, confidence }) {
  return h(
    "li",
    h(
      "div.line",
      h("span.name", `${source ?? "the table"} → ${target ?? "all rows"}`),
      tag(spoken(subtype)),
      confidence !== "exact" && tag(confidence, "warning"),
      line && h("span.muted.end", `line ${line}`),
    ),
    expression && expression !== source && h("code.muted", expression),
  );
}

function placeItem({ job, step_id, step, attributes, dormant, uses, lines, source_lines }, index) {
  const title = job ? [kindTag(job), h("b", label(job))] : h("b", "Declared in odigraph.toml");
  return h(
    "details.place",
    { open: index === 0 },
    h("summary.line", title, dormant && tag("never runs")),
    job && h("p", step && "Step ", h("a", { href: stepHref(job.id, step_id, lines[0]) }, step ?? "Open the job")),
    stepCode(attributes, lines, source_lines),
    uses.length > 0 &&
      h(
        "details.aside",
        { open: index === 0 || uses.length <= FEW_USES },
        h("summary", counted(uses.length, "flow")),
        list(uses, useItem),
      ),
  );
}

export function evidencePanel({ source, target, places }, close) {
  return [
    h(
      "header",
      h("h2", link(source), h("span.muted", " → "), link(target)),
      h("button.quiet", { "aria-label": "Close", onclick: close }, "✕"),
    ),
    places.length ? places.map(placeItem) : empty("The current graph has no such edge."),
  ];
}
