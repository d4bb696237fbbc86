// "What breaks?"

import { address, get } from "../api.js";
import { h, put } from "../dom.js";
import { card, empty, gapItem, joined, kindTag, link, list, notice, tag } from "../parts.js";
import { changed, go, stepHref } from "../routes.js";
import { capital, counted, groupBy, heading, label, number, provenance, spoken } from "../words.js";
import { subjectHeader } from "./subject.js";

const CHANGES = { drop: null, move: "New place", rename: "New name", retype: "New type" };
const EFFECTS = {
  silent: ["Goes wrong silently", "These jobs still end green, so nobody gets an alert."],
  emptied: ["Emptied", "These tables are cleared before the step that fails."],
  fails: ["Fails", "These jobs name it, or run something that does."],
  blocked: ["Blocked", "These jobs no longer run, because their caller stops first."],
  stale: ["Goes stale", "These no longer get fresh data."],
  dormant: ["Dormant", "These name it only in old versions, or in steps that never run."],
};
const RELEVANCE = {
  mentions_subject: "names it",
  mentions_affected: "names an affected table",
  in_affected_job: "in an affected job",
  could_name_anything: "could name anything",
};
const MOST_IN_CSV = 100000;

const place = (job, { step_id, step, line, on_source }, text) =>
  job &&
  step_id &&
  h("a", { href: stepHref(job.id, step_id, line, on_source) }, text ?? step + (line ? `, line ${line}` : ""));

function chain(item, reasons) {
  const hop = (one, index) => h("li", link(one.target), " ", reasons[index], " ", place(one.job, one, "Show the step"));
  return h("ol.chain", item.via.map(hop));
}

function references(item) {
  const entry = (one) =>
    h(
      "li",
      `${heading(one.operation)} of ${label(one.target)}`,
      one.step && [" in ", place(item, one)],
      one.dormant && " (never runs)",
    );
  return item.references.length > 0 && [h("h4", "Where it names it"), h("ul.chain", item.references.map(entry))];
}

function affectedItem(item, reasons) {
  const mends = [...new Set(item.references.map((reference) => reference.mend).filter(Boolean))];
  const masks = item.masked_by.length > 0 && `May run green on the old place after ${item.masked_by.join(" or ")}.`;
  const others = item.also_via.map((via) => via.at(-1)).map((last) => link(last.job ?? last.source));
  const body = h("div.why");
  const explain = () => put(body, h("h4", "Why"), chain(item, reasons), references(item));
  return h(
    "li.affected",
    h(
      "div.line",
      kindTag(item),
      link(item),
      item.confidence !== "exact" && tag(item.confidence, "warning"),
      item.owner && h("span.muted.end", item.owner),
    ),
    h("details.aside", { ontoggle: explain }, h("summary", capital(reasons.at(-1) ?? "Why")), body),
    [...item.notes, masks].filter(Boolean).map((note) => h("p.note", note)),
    others.length > 0 && h("p.note", "Also emptied by ", joined(others), "."),
    mends.map((mend) => h("p.mend", h("b", "Mend "), mend)),
  );
}

function effectSection(effect, items, reasons) {
  const [title, meaning] = EFFECTS[effect];
  const columns = items.filter((item) => item.kind === "column");
  const render = (item) => affectedItem(item, reasons[item.id]);
  return h(
    "section.card.effect",
    { class: effect, id: `effect-${effect}`, tabindex: -1, "aria-label": title },
    h("h2", title, h("span.muted", meaning)),
    list(
      items.filter((item) => item.kind !== "column"),
      render,
      25,
    ),
    columns.length > 0 &&
      h("details.aside.columns", h("summary", counted(columns.length, "column")), list(columns, render)),
  );
}

function tally(effect, items) {
  const kinds = [...groupBy(items, (item) => item.kind)].map(([kind, same]) => counted(same.length, spoken(kind)));
  const jump = () => document.getElementById(`effect-${effect}`).focus();
  return h(
    "button.figure.tally",
    { class: effect, disabled: !items.length, onclick: jump, title: kinds.join(", ") },
    h("b", number(items.length)),
    h("span", EFFECTS[effect][0]),
  );
}

function chooser(answer) {
  const choice = (change) =>
    h(
      "a",
      {
        id: `change-${change}`,
        href: changed({ change, to: null }),
        "aria-current": change === answer.change && "true",
      },
      capital(change),
    );
  const hint = CHANGES[answer.change];
  const to = hint && h("input", { id: "to", value: answer.to, placeholder: `${hint} (optional)`, "aria-label": hint });
  const submit = (event) => {
    event.preventDefault();
    go(changed({ to: to.value.trim() }));
  };
  const csv = { name: answer.subjects[0].id, change: answer.change, to: answer.to, limit: MOST_IN_CSV, format: "csv" };
  return h(
    "div.toolbar",
    h("span", "If you"),
    h("nav.segments", { "aria-label": "Change" }, Object.keys(CHANGES).map(choice)),
    h("span", "it"),
    to && h("form.line", { onsubmit: submit }, to, h("button", "Apply")),
    h("a.button.end", { href: address("api/v1/impact", csv), download: true }, "Download CSV"),
  );
}

function mendItem({ action, text, jobs, also_moves }) {
  return h(
    "li",
    h("p", tag(action, "job"), " ", text),
    jobs.length > 0 && h("details.aside", h("summary", counted(jobs.length, "job")), h("p", joined(jobs.map(link)))),
    also_moves.length > 0 &&
      h(
        "details.aside",
        h("summary", `Also moves ${counted(also_moves.length, "dataset")}`),
        h("p", also_moves.join(", ")),
      ),
  );
}

function gapsCard({ gaps, other_gaps }) {
  return card(
    "Gaps that could hide more",
    gaps.length
      ? list(gaps, (gap) => gapItem(gap, tag(RELEVANCE[gap.relevance])), 10)
      : empty("None is known to bear on this."),
    other_gaps > 0 && h("p", h("a", { href: "#/gaps" }, `${counted(other_gaps, "other gap")} in the graph`)),
  );
}

export async function impact(parameters) {
  const { impact: answer, reasons } = await get("page/impact", Object.fromEntries(parameters));
  const groups = groupBy(answer.affected, (item) => item.effect);
  const page = h(
    "div.page",
    chooser(answer),
    h(
      "div.figures",
      Object.keys(EFFECTS).map((effect) => tally(effect, groups.get(effect) ?? [])),
    ),
    answer.truncated &&
      notice(`Cut short: more is affected than these ${number(answer.affected.length)} items. The CSV file has more.`),
    answer.notes.map((note) => notice(note)),
    h(
      "div.split",
      h(
        "div",
        [...groups].map(([effect, items]) => effectSection(effect, items, reasons)),
        groups.size === 0 && h("section.card", empty("Nothing that was traced is affected.")),
      ),
      h("div", answer.mends.length > 0 && card("To mend", list(answer.mends, mendItem, 15)), gapsCard(answer)),
    ),
    h("p.muted", provenance(answer)),
  );
  return { title: `What breaks: ${answer.subject}`, content: [subjectHeader(answer.subjects[0], "impact"), page] };
}
