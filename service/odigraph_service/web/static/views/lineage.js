// The lineage diagram. The URL holds all that the user has chosen, and the server lays each state out.

import { address, get } from "../api.js";
import { h, put } from "../dom.js";
import { evidencePanel } from "../graph/evidence.js";
import { tableBox } from "../graph/tables.js";
import { createViewport } from "../graph/viewport.js";
import { legendEntries, wireLayer } from "../graph/wires.js";
import { notice } from "../parts.js";
import { changed, current, go, href } from "../routes.js";
import { label } from "../words.js";
import { subjectHeader } from "./subject.js";

const DEPTHS = { "": "Nearby", 1: "1 hop", 2: "2 hops", 3: "3 hops", 5: "5 hops", 99: "All hops" };
const LAID_OUT = ["name", "depth", "up", "down", "open", "column", "indirect"];

const choices = (parameters) => Object.fromEntries(LAID_OUT.map((key) => [key, parameters.getAll(key)]));
const change = (changes) => go(changed(changes));

function toggle(key, id) {
  const chosen = current().parameters.getAll(key);
  change({ [key]: chosen.includes(id) ? chosen.filter((one) => one !== id) : [...chosen, id] });
}

function controls(diagram, parameters) {
  const depth = parameters.get("depth") ?? "";
  const hidden = parameters.get("indirect") === "false";
  const { column } = diagram;
  const traced = (column ?? diagram.subject).id;
  const csv = address("api/v1/lineage", { name: traced, indirect: !hidden, format: "csv" });
  return [
    h(
      "select",
      {
        "aria-label": "How far",
        "data-key": "depth",
        onchange: (event) => change({ depth: event.target.value, up: null, down: null }),
      },
      Object.entries(DEPTHS)
        .sort(([a], [b]) => a - b)
        .map(([value, text]) => h("option", { value, selected: value === depth }, text)),
    ),
    h(
      "label.line",
      h("input", {
        type: "checkbox",
        checked: !hidden,
        "data-key": "indirect",
        onchange: () => change({ indirect: hidden ? null : false }),
      }),
      "Filters and joins",
    ),
    column
      ? h(
          "span.line.focus",
          h("span", "Path of ", h("b", column.name)),
          h("a", { href: href("impact", { name: column.id }) }, "What breaks?"),
          parameters.has("column") && h("a", { href: changed({ column: null }) }, "Clear"),
        )
      : h(
          "span.muted",
          diagram.tables.length
            ? "Open a table to see its columns. Choose an edge to see its SQL."
            : "It moves no data between tables.",
        ),
    h("a.button.end", { href: csv, download: true }, "Download CSV"),
  ];
}

export async function lineage(first) {
  let asked = address("page/diagram", choices(first));
  let diagram = await get(asked);
  let touched = null;
  const toolbar = h("div.toolbar");
  const notices = h("div.notices");
  const panel = h("aside.evidence", { "aria-label": "Evidence", tabindex: -1, hidden: true });
  const legend = h("ul.legend", { "aria-label": "Legend" });
  const viewport = createViewport();
  const stage = h(
    "div.stage",
    { onkeydown: escape },
    toolbar,
    h("div.canvas", viewport.element, notices, legend),
    panel,
  );
  const byKey = (key) => key && [...stage.querySelectorAll("[data-key]")].find((one) => one.dataset.key === key);

  const touching = (act) => (table, id) => {
    touched = table;
    act(id ?? table.id);
  };
  const actions = {
    open: touching((id) => toggle("open", id)),
    up: touching((id) => toggle("up", id)),
    down: touching((id) => toggle("down", id)),
    light: touching((id) => change({ column: id === diagram.column?.id ? null : id })),
    explain: (source, target) => change({ source, target }),
  };

  function closeEvidence() {
    const { parameters } = current();
    byKey(`${parameters.get("source")} ${parameters.get("target")}`)?.focus({ preventScroll: true });
    change({ source: null, target: null });
  }

  function escape(event) {
    if (event.key !== "Escape") return;
    if (panel.hidden) change({ column: null });
    else closeEvidence();
  }

  function draw(parameters) {
    const focused = document.activeElement.dataset.key;
    put(toolbar, controls(diagram, parameters));
    put(
      notices,
      diagram.truncated && notice("Cut short: there is more than one diagram can show. The CSV file has more."),
    );
    put(legend, legendEntries(diagram.wires));
    const boxes = diagram.tables.map((table) => tableBox(table, diagram, parameters, actions));
    viewport.show([boxes, wireLayer(diagram, actions.explain)], diagram.tables, Boolean(diagram.column));
    if (focused) (byKey(focused) ?? viewport.element).focus({ preventScroll: true });
  }

  async function showEvidence(parameters) {
    const ends = { source: parameters.get("source"), target: parameters.get("target") };
    const key = `${ends.source} ${ends.target}`;
    for (const wire of stage.querySelectorAll(".wire")) wire.classList.toggle("chosen", wire.dataset.key === key);
    if (key === panel.dataset.ends) return;
    panel.dataset.ends = key;
    const found = ends.source && (await get("page/evidence", ends));
    if (key !== panel.dataset.ends) return;
    const resized = panel.hidden === Boolean(found);
    panel.hidden = !found;
    if (resized) viewport.refit();
    put(panel, found && evidencePanel(found, closeEvidence));
    if (!found) return;
    panel.scrollTop = 0;
    panel.focus();
    viewport.reveal(byKey(key));
  }

  async function update(parameters) {
    try {
      const wanted = address("page/diagram", choices(parameters));
      if (wanted !== asked) {
        asked = wanted;
        const before = touched;
        touched = null;
        const fresh = await get(wanted);
        if (wanted !== asked) return;
        diagram = fresh;
        draw(parameters);
        const after = diagram.tables.find((table) => table.id === before?.id);
        if (after) viewport.refit(before.x - after.x, before.y - after.y);
        else viewport.fit();
      }
      await showEvidence(parameters);
    } catch (error) {
      put(notices, notice(error.message));
    }
  }

  function mounted() {
    draw(first);
    viewport.fit();
    update(first);
  }
  return {
    title: label(diagram.subject),
    content: [subjectHeader(diagram.subject, "lineage"), stage],
    mounted,
    update,
  };
}
