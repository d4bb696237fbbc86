// A job's steps as a tree, each with its code and what it touches.

import { stepCode } from "../code.js";
import { h } from "../dom.js";
import { fold } from "../lists.js";
import { joined, link, tag } from "../parts.js";
import { groupBy, heading, spoken, stepFlags } from "../words.js";
import { allFields } from "./about.js";

const BRANCHES = { on_ok: "On success", on_ko: "On failure", on_error: "On error" };
const TEST_BRANCHES = { on_ok: "If true", on_ko: "If false" };
const OUTGOING = ["reads", "writes", "runs", "uses"];

function touches(related) {
  const verbs = groupBy(related, (other) =>
    other.relation === "writes" ? (other.attributes.operation ?? "writes") : other.relation,
  );
  return [...verbs].map(([verb, others]) => {
    const distinct = [...new Map(others.map((other) => [other.id, other])).values()];
    return h("span", h("span.muted", `${heading(verb)} `), joined(distinct.map((other) => link(other))));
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
      !["task", undefined].includes(attributes.type) &&
        !(attributes.branching && attributes.type === "serial") &&
        tag(spoken(attributes.action ?? attributes.type)),
      stepFlags(attributes).map((words) => tag(words, "warning")),
      gaps.has(id) && tag("gap", "warning"),
      h("span.muted.end", branches.map(([key, words]) => `${words} → ${steps.get(attributes[key])?.name}`).join(" · ")),
    ];
  }

  function entry(step) {
    const { attributes } = step;
    const chosen = step.id === parameters.get("step");
    const marked = (key) => (chosen && parameters.has(key) ? [Number(parameters.get(key))] : []);
    const { code, source_code, sql, ...others } = attributes;
    const content = () => [
      stepCode(step.id, { code, source_code, sql }, marked("line"), marked("source_line")),
      allFields(`raw ${step.id}`, others, !code && !source_code),
    ];
    const open = chosen || job.steps.length === 1;
    const head = fold(step.id, title(step), content, { open, selector: "details.lined" });
    return h(
      "li",
      h("div.step", { class: chosen && "chosen" }, head, h("div.touches", touches(related.get(step.id) ?? []))),
      children.has(step.id) && level(step.id),
    );
  }

  const level = (parent) => h("ol.steps", children.get(parent)?.map(entry));
  return level(undefined);
}
