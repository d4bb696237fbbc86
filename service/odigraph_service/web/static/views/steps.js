// A job's steps as a tree, each with its code and what it touches.

import { stepCode } from "../code.js";
import { h, put } from "../dom.js";
import { joined, link, tag } from "../parts.js";
import { groupBy, heading, spoken } from "../words.js";

const FLAGS = ["disabled", "unreachable", "ignores_errors", "raises"];
const BRANCHES = { on_ok: "On success", on_ko: "On failure", on_error: "On error" };
const TEST_BRANCHES = { on_ok: "If true", on_ko: "If false" };
const OUTGOING = ["reads", "writes", "runs", "uses"];

function touches(related) {
  const verbs = groupBy(related, (other) =>
    other.relation === "writes" ? (other.attributes.operation ?? "writes") : other.relation,
  );
  return [...verbs].map(([verb, others]) => {
    const distinct = [...new Map(others.map((other) => [other.id, other])).values()];
    return h("span", h("span.muted", `${heading(verb)} `), joined(distinct.map(link)));
  });
}

export function stepTree(job, parameters) {
  const steps = new Map(job.steps.map((step) => [step.id, step]));
  const related = groupBy(
    job.related.filter((other) => OUTGOING.includes(other.relation)),
    (other) => other.step_id,
  );
  const gaps = groupBy(job.gaps, (gap) => gap.step_id);
  const children = groupBy(job.steps, (step) => step.attributes.parent);

  function title({ id, name, attributes }) {
    const branches = Object.entries(attributes.evaluates ? TEST_BRANCHES : BRANCHES).filter(([key]) => attributes[key]);
    return [
      h("b", name),
      attributes.type && attributes.type !== "task" && tag(spoken(attributes.action ?? attributes.type)),
      FLAGS.filter((flag) => attributes[flag]).map((flag) => tag(spoken(flag), "warning")),
      gaps.has(id) && tag("gap", "warning"),
      h("span.muted.end", branches.map(([key, words]) => `${words} → ${steps.get(attributes[key])?.name}`).join(" · ")),
    ];
  }

  function entry(step) {
    const { attributes } = step;
    const chosen = step.id === parameters.get("step");
    const marked = (key) => (chosen ? [Number(parameters.get(key))] : []);
    const body = h("div");
    // Built on opening, since a scenario can hold thousands of commands.
    const fill = () => put(body, stepCode(attributes, marked("line"), marked("source_line")));
    const open = chosen || job.steps.length === 1;
    if (open) fill();
    const head =
      attributes.code || attributes.source_code
        ? h("details", { open, ontoggle: () => body.hasChildNodes() || fill() }, h("summary.line", title(step)), body)
        : h("div.line", title(step));
    return h(
      "li",
      h("div.step", { class: chosen && "chosen" }, head, h("div.touches", touches(related.get(step.id) ?? []))),
      children.has(step.id) && level(step.id),
    );
  }

  const level = (parent) => h("ol.steps", children.get(parent).map(entry));
  return level(undefined);
}
