// The migration assessment: its summary, or the list behind one of its figures.

import { address, get } from "../api.js";
import { h } from "../dom.js";
import { bars, card, empty, list, notice, table, tag } from "../parts.js";
import { changed, go, href } from "../routes.js";
import { groupBy, number } from "../words.js";

const SEVERITY_TONES = { high: "danger", medium: "warning" };

const listHref = (listing, part = null, label = null) => changed({ listing, part, label });
const nodeLink = (id, text) => (id ? h("a.name", { href: href("details", { name: id }) }, text) : text);

function toolbar(summary, parameters) {
  const target = parameters.get("for");
  const input = h("input", {
    id: "for",
    value: target,
    placeholder: "Only what one table needs",
    "aria-label": "Table to deliver",
    size: 26,
  });
  const submit = (event) => {
    event.preventDefault();
    go(href("assessment", { for: input.value.trim() }));
  };
  const option = ([key, title]) =>
    h("option", { value: key, selected: key === (parameters.get("listing") ?? "") }, title);
  const file = (format, text) =>
    h("a.button", { href: address("api/v1/assessment", { for: target, format }), download: true }, text);
  return h(
    "div.toolbar",
    h(
      "select",
      { id: "listing", "aria-label": "List", onchange: (event) => go(listHref(event.target.value)) },
      [["", "Summary"], ...Object.entries(summary.listings)].map(option),
    ),
    h("form.line", { onsubmit: submit }, input, h("button", "Apply")),
    h("span.line.end", file("xlsx", "Download workbook"), file("html", "Download report")),
  );
}

function countCard([part, counts]) {
  const row = ({ label, listing, count }) => [
    count ? h("a", { href: listHref(listing, part, label) }, label) : h("span.muted", label),
    count,
  ];
  return card(part, bars(counts.map(row)));
}

function summaryView({ headlines, counts, findings, waves }) {
  const finding = ({ severity, subject, name, message }) =>
    h("li", h("div.line", tag(severity, SEVERITY_TONES[severity]), nodeLink(subject, name)), h("p", message));
  const parts = groupBy(counts, (count) => count.part);
  const leading = ["Readiness", "Complexity", "Risks"].filter((part) => parts.has(part));
  const all = (listing, text) => h("p.all", h("a", { href: listHref(listing) }, text));
  return [
    h(
      "section.card.headlines",
      headlines.map((sentence) => h("p", sentence)),
    ),
    h(
      "div.split",
      card(
        "Findings",
        findings.length ? [list(findings, finding), all("findings", "All findings")] : empty("There are none."),
      ),
      h(
        "div",
        leading.map((part) => countCard([part, parts.get(part)])),
        card(
          "Units in each wave",
          bars(waves.map((units, index) => [`Wave ${index + 1}`, units])),
          all("waves", "The order of migration"),
        ),
      ),
    ),
    h("div.masonry", [...parts].filter(([part]) => !leading.includes(part)).map(countCard)),
  ];
}

function listView({ title, columns, rows, nodes, total }) {
  const cell = (index) => (at) => h("div", index === 0 ? nodeLink(nodes[at], rows[at][0]) : rows[at][index]);
  const isNumeric = (index) => rows.some((row) => typeof row[index] === "number");
  const filled = [...columns.entries()].filter(([index]) => rows.some((row) => row[index] !== null));
  const cells = Object.fromEntries(filled.map(([index, name]) => [isNumeric(index) ? `#${name}` : name, cell(index)]));
  return [
    total > rows.length &&
      notice(`These are the first ${number(rows.length)} of ${number(total)}. The workbook has them all.`),
    h(
      "section.card.sheet",
      h("h2", title, h("span.muted", number(total))),
      rows.length ? table([...rows.keys()], cells) : empty("It is empty."),
    ),
  ];
}

export async function assessment(parameters) {
  const chosen = Object.fromEntries(parameters);
  const [summary, listing] = await Promise.all([
    get("page/assessment", chosen),
    chosen.listing && get("page/assessment/listing", chosen),
  ]);
  const body = listing ? listView(listing) : summaryView(summary);
  return {
    title: "Assessment",
    content: h("div.page", h("h1", summary.title), h("p.muted", summary.basis), toolbar(summary, parameters), body),
  };
}
