// All that is known about one thing. For a job: its steps, callers and schedules.

import { get } from "../api.js";
import { formula } from "../code.js";
import { h } from "../dom.js";
import { fold, list, table } from "../lists.js";
import {
  card,
  confidenceNote,
  empty,
  gapItem,
  joined,
  kindTag,
  link,
  notice,
  scenarioLinks,
  split,
  stepLink,
  tag,
  tagLink,
} from "../parts.js";
import { home, href, stepHref } from "../routes.js";
import { SUBTYPES, capital, counted, groupBy, heading, isJob } from "../words.js";
import { aboutCard } from "./about.js";
import { stepTree } from "./steps.js";
import { subjectPage } from "./subject.js";

const TITLES = {
  run_by: "Called by",
  in: "Belongs to",
  generates: "Scenarios",
  fed_by: "Takes data from",
  feeds: "Gives data to",
  runs: "Calls",
  schedules: "Starts",
};
const FIRST_NEIGHBOURS = 12;

/** One row for each neighbour, however many steps lead to it. A scenario is in its design's row. */
function neighbours(relation, related, designs) {
  const others = [...groupBy(related, (other) => other.id).values()].map((same) => ({
    ...(same.find((one) => !one.dormant) ?? same[0]),
    operations: [...new Set(same.map((one) => one.attributes.operation))].filter((word) => word && word !== "select"),
  }));
  const byDesign = groupBy(others, (other) => designs[relation][other.id] ?? false);
  const named = (other) =>
    link(
      other,
      relation.endsWith("_by") && isJob(other) ? stepHref(other.id, { ...other.attributes, ...other }) : home(other),
    );
  const row = (other) =>
    h(
      "li",
      h("div.line", kindTag(other), named(other), h("span.muted.end", other.operations.join(", "))),
      scenarioLinks(`${relation} ${other.id}`, byDesign.get(other.id) ?? [], named),
    );
  const [live, idle] = [false, true].map((dormant) => byDesign.get(false).filter((one) => one.dormant === dormant));
  return [
    list(relation, live, row, FIRST_NEIGHBOURS),
    idle.length > 0 &&
      fold(`idle ${relation}`, `${idle.length} in code that never runs`, () =>
        list(`idle rows ${relation}`, idle, row),
      ),
  ];
}

function startItem({ schedule, attributes: { when, active, source, agent, file }, through }) {
  const between = through.map((job, index) => [index > 0 && (index < through.length - 1 ? ", " : " and "), link(job)]);
  const origin = [source === "odi" ? "An ODI schedule" : source && heading(source), agent && `agent ${agent}`, file];
  return h(
    "li",
    h(
      "p",
      h("b", capital(when ?? schedule.name)),
      between.length > 0 && [", through ", between],
      " ",
      !active && tag("switched off", "warning"),
    ),
    h("p.muted", origin.filter(Boolean).join(" · ")),
  );
}

function callers(thing, related, designs) {
  if (related.length) return neighbours("run_by", related, designs);
  const scenarios = thing.related.filter((other) => other.relation === "generates" && !other.dormant);
  return scenarios.length
    ? h("p", "It runs only as its scenario ", joined(scenarios.map((scenario) => link(scenario))), ".")
    : empty("No harvested job calls it.");
}

function columnTable(columns) {
  const described = columns.some((column) => column.attributes.description);
  return table("columns", columns, {
    Name: (column) => [
      h("a.name", { href: home(column) }, column.attributes.column ?? column.name),
      column.attributes.tags?.map((name) => [" ", tagLink(name)]),
    ],
    Type: (column) => column.attributes.type,
    ...(described && { Description: (column) => h("span.muted", column.attributes.description) }),
    "#": (column) => h("a", { href: href("impact", { name: column.id }) }, "What breaks?"),
  });
}

/** What flows into the column, what decides its table's rows, and where it goes. */
async function flowCards(column) {
  const { nodes, edges } = await get("api/v1/lineage", { name: column.id, depth: 1 });
  const things = new Map(nodes.map((node) => [node.id, node]));
  const row = (side) => (same) => {
    // A scenario repeats its design, so it is named only where no design has the flow.
    const designed = same.filter((one) => one.job?.kind !== "scenario");
    const shown = designed.length ? designed : same;
    const [edge] = shown;
    const jobs = [...new Map(shown.map((one) => [one.job?.id, one])).values()].filter((one) => one.job);
    return h(
      "li",
      h(
        "div.line",
        link(things.get(edge[side])),
        edge.subtype && tag(SUBTYPES[edge.subtype]),
        confidenceNote(edge.confidence),
      ),
      edge.expression && formula(edge.expression),
      jobs.map((one) => h("p.muted", "In ", link(one.job), one.step_id && [", ", stepLink(one.job.id, one)])),
    );
  };
  const flowCard = (title, side, chosen, none) => {
    const groups = [...groupBy(edges.filter(chosen), (edge) => `${edge[side]} ${edge.subtype}`).values()];
    if (!groups.length) return none && card(title, empty(none));
    return card(
      [title, h("span.muted", counted(groups.length, "flow"))],
      list(title, groups, row(side), FIRST_NEIGHBOURS),
    );
  };
  return [
    flowCard("Comes from", "source", (edge) => edge.target === column.id, "No column is known to flow into it."),
    flowCard("Goes to", "target", (edge) => edge.source === column.id, "No traced job or declared consumer uses it."),
    flowCard(
      "Decides which rows its table has",
      "source",
      (edge) => edge.source !== column.id && edge.target !== column.id,
    ),
  ];
}

export async function details(parameters) {
  const { thing, starts, designs, truncated } = await get("page/profile", { name: parameters.get("name") });
  const relations = groupBy(
    thing.related.filter((other) => other.id !== thing.id),
    (other) => other.relation,
  );
  const running = isJob(thing) && [
    card(
      "When it runs",
      starts.length ? list("starts", starts, startItem) : empty("No harvested schedule leads to it."),
    ),
    card(TITLES.run_by, callers(thing, relations.get("run_by") ?? [], designs)),
  ];
  const own = [
    thing.steps.length > 0 && card("Steps", stepTree(thing, parameters)),
    thing.columns.length > 0 && card(["Columns", h("span.muted", thing.columns.length)], columnTable(thing.columns)),
    thing.kind === "column" && (await flowCards(thing)),
    thing.gaps.length > 0 && card("Gaps", list("gaps", thing.gaps, gapItem, 10)),
  ].filter(Boolean);
  const isLeading = ([relation]) => Number(["written_by", "read_by"].includes(relation));
  const related = [...relations]
    .filter(([relation]) => !(running && ["run_by", "scheduled_by"].includes(relation)))
    .sort((a, b) => isLeading(b) - isLeading(a))
    .map(([relation, others]) => card(TITLES[relation] ?? heading(relation), neighbours(relation, others, designs)));
  const beside = [running, aboutCard(thing)];
  return subjectPage(
    { ...thing, type: thing.attributes.type },
    "details",
    truncated && notice("Cut short: it has more neighbours or gaps. The command odigraph show has them all."),
    running && own.length ? split(own, [beside, related]) : split([own, related], beside),
  );
}
