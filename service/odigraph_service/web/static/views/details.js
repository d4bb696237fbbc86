// All that is known about one thing. For a job: its steps, callers and schedules.

import { get, getList } from "../api.js";
import { h } from "../dom.js";
import { card, empty, facts, gapItem, joined, kindTag, list, notice, table, tag } from "../parts.js";
import { home, href, stepHref } from "../routes.js";
import { groupBy, heading, isJob, label, spoken } from "../words.js";
import { stepTree } from "./steps.js";
import { subjectHeader } from "./subject.js";

const TITLES = { run_by: "Called by", in: "Belongs to", generates: "Scenarios" };
const IN_HEADER = ["database", "version", "column", "table"];

/** One row for each neighbour, however many steps lead to it. */
function neighbours(related) {
  const row = (same) => {
    const [other] = same;
    const operations = [
      ...new Set(same.map((one) => one.attributes.operation).filter((word) => word && word !== "select")),
    ];
    const target =
      other.step_id && other.relation.endsWith("_by") && isJob(other)
        ? stepHref(other.id, other.step_id, other.attributes.line, other.attributes.on_source)
        : home(other);
    return h(
      "li.line",
      kindTag(other),
      h("a.name", { href: target }, label(other)),
      same.every((one) => one.dormant) && tag("never runs"),
      h("span.muted.end", operations.join(", ")),
    );
  };
  return list([...groupBy(related, (other) => other.id).values()], row, 12);
}

async function schedules(related) {
  const found = await Promise.all(related.map((schedule) => get("api/v1/show", { name: schedule.id })));
  const row = ({ name, attributes: { when, active, source, agent, file } }) =>
    h(
      "li",
      h("div.line", h("b", when ?? name), active === false && tag("inactive", "warning")),
      h("p.muted", [source && heading(source), agent && `agent ${agent}`, file].filter(Boolean).join(" · ")),
    );
  return list(found, row);
}

function columnTable(columns) {
  return table(columns, {
    Name: (column) => h("a.name", { href: home(column) }, column.attributes.column ?? column.name),
    Type: (column) => column.attributes.type,
    Description: (column) => h("span.muted", column.attributes.description),
    "#": (column) => h("a.nowrap", { href: href("impact", { name: column.id }) }, "What breaks?"),
  });
}

function flowTable(flows) {
  const end = (flow, side) =>
    ["schema", "table", "column"]
      .map((part) => flow[`${side}_${part}`])
      .filter(Boolean)
      .join(".");
  return table(flows, {
    From: (flow) => end(flow, "source"),
    To: (flow) => end(flow, "target"),
    How: (flow) => [tag(spoken(flow.subtype)), " ", h("code", flow.expression)],
    Job: (flow) =>
      joined([flow.job && label({ ...flow, kind: flow.job_kind, name: flow.job }), flow.step].filter(Boolean), " › "),
  });
}

export async function details(parameters) {
  const { items: thing, truncated } = await getList("api/v1/show", { name: parameters.get("name") });
  const relations = groupBy(thing.related, (other) => other.relation);
  const take = (relation) => [relations.get(relation) ?? [], relations.delete(relation)][0];
  const starters = [];
  if (isJob(thing)) {
    const [callers, timers] = [take("run_by"), take("scheduled_by")];
    starters.push(
      card(TITLES.run_by, callers.length ? neighbours(callers) : empty("No harvested job runs it.")),
      card("Schedules", timers.length ? await schedules(timers) : empty("No harvested schedule starts it.")),
    );
  }
  const own = [
    thing.steps.length > 0 && card("Steps", stepTree(thing, parameters)),
    thing.columns.length > 0 && card("Columns", columnTable(thing.columns)),
    thing.flows.length > 0 && card("Flows", flowTable(thing.flows)),
    thing.gaps.length > 0 &&
      card(
        "Gaps",
        list(thing.gaps, (gap) => gapItem(gap), 10),
      ),
  ].filter(Boolean);
  const attributes = Object.entries(thing.attributes).filter(([key]) => !IN_HEADER.includes(key));
  const about = attributes.length > 0 && card("About", facts(Object.fromEntries(attributes)));
  const related = [...relations].map(([relation, others]) =>
    card(TITLES[relation] ?? heading(relation), neighbours(others)),
  );
  const sides =
    isJob(thing) && own.length
      ? [own, [starters, about, related]]
      : [
          [own, related],
          [starters, about],
        ];
  return {
    title: label(thing),
    content: [
      subjectHeader(thing, "details"),
      h(
        "div.page",
        truncated && notice("Cut short: it has more neighbours, flows or gaps. The command odigraph show has them all."),
        h(
          "div.split",
          sides.map((side) => h("div", side)),
        ),
      ),
    ],
    mounted: () => document.querySelector(".step.chosen")?.scrollIntoView({ block: "center" }),
  };
}
