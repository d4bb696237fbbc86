// The lineage diagram. The URL holds all that the user has chosen, and the server lays each state out.

import { address, get } from "../api.js";
import { h, put } from "../dom.js";
import { createEvidence } from "../graph/evidence.js";
import { exportButton } from "../graph/export.js";
import { boxLayer, boxLegend } from "../graph/tables.js";
import { createViewport } from "../graph/viewport.js";
import { wireKey, wireLayer, wireLegend } from "../graph/wires.js";
import { act, downloadButton, loader } from "../loading.js";
import { notice } from "../parts.js";
import { amend, change, changed, current, href } from "../routes.js";
import { isJob, label } from "../words.js";
import { subjectHeader } from "./subject.js";

const DEPTHS = [
  [1, "1 hop"],
  [2, "2 hops"],
  [3, "3 hops"],
  [5, "5 hops"],
  [99, "All hops"],
];
const DIRECTIONS = [
  ["", "Both ways"],
  ["upstream", "Upstream only"],
  ["downstream", "Downstream only"],
];
const LAID_OUT = ["name", "depth", "direction", "up", "down", "open", "whole", "find", "column", "indirect", "shaping"];
const NO_EVIDENCE = { source: null, target: null, job: null };
const TYPING_PAUSE_MS = 150;

const question = (parameters) => Object.fromEntries(LAID_OUT.map((key) => [key, parameters.getAll(key)]));

function choiceControls({ subject, column }, parameters) {
  const select = (key, name, options) =>
    h(
      "select",
      {
        "aria-label": name,
        "data-key": key,
        onchange: ({ target }) => change({ [key]: target.value, up: null, down: null }),
      },
      options.map(([value, text]) =>
        h("option", { value, selected: String(value) === (parameters.get(key) ?? "") }, text),
      ),
    );
  function box(key, text, usual) {
    const checked = parameters.has(key) ? parameters.get(key) === "true" : usual;
    const onchange = ({ target }) => change({ [key]: target.checked === usual ? null : target.checked });
    return h("label.line", h("input", { type: "checkbox", checked, "data-key": key, onchange }), text);
  }
  const isPath = ["column", "tag"].includes(subject.kind);
  return [
    select("direction", "Direction", DIRECTIONS),
    select("depth", "How far", [["", isPath ? "Whole path" : isJob(subject) ? "Its own tables" : "Nearby"], ...DEPTHS]),
    box(isPath ? "shaping" : "indirect", "Filters and joins", !isPath),
    column &&
      column.id !== subject.id &&
      h(
        "span.line.focus",
        h(
          "span",
          "Path of ",
          h("a.name", { href: href("lineage", { name: column.id }) }, column.name.split(".").at(-1)),
        ),
        !isPath && box("shaping", "with its filters", false),
        h("a", { href: changed({ column: null }) }, "Clear"),
      ),
    (!column || isPath) && h("span.muted.hint", "Click a table for columns, an edge for SQL."),
  ];
}

export async function lineage(first) {
  let shown = address("page/diagram", question(first));
  let diagram = await get(shown);
  /** The box that was last used, which is to stay where it is on the screen. */
  let anchor = null;
  let typing;
  const viewport = createViewport();
  const evidence = createEvidence(closeEvidence);
  const [toolbar, notices, legend] = [h("div.toolbar"), h("div.notices"), h("ul.legend", { "aria-label": "Legend" })];
  const picture = [viewport.element, viewport.map, notices];
  const canvas = h("div.canvas", picture);
  const stage = h("div.stage", { onkeydown: escape }, toolbar, canvas, legend, evidence.element);
  const load = loader(canvas);
  const byKey = (key) => (key ? stage.querySelector(`[data-key="${CSS.escape(key)}"]`) : null);
  const chosenWire = () => stage.querySelector(".wire.chosen");

  const actions = {
    toggle(key, box) {
      const chosen = current().parameters.getAll(key);
      anchor = box.id;
      change({ [key]: chosen.includes(box.id) ? chosen.filter((one) => one !== box.id) : [...chosen, box.id] });
    },
    light(box, column) {
      anchor = box.id;
      change({ column: column === diagram.column?.id ? null : column });
    },
    find(box, text) {
      const others = current()
        .parameters.getAll("find")
        .filter((search) => !search.endsWith(`@${box.id}`));
      amend({ find: [...others, text.trim() && `${text.replaceAll("@", " ")}@${box.id}`] });
      anchor = box.id;
      clearTimeout(typing);
      typing = setTimeout(() => stage.isConnected && update(current().parameters, true), TYPING_PAUSE_MS);
    },
  };
  const explain = ({ source, target, jobs }) => change({ source, target, job: jobs.length === 1 ? jobs[0].id : null });

  function closeEvidence() {
    (chosenWire() ?? viewport.element).focus({ preventScroll: true });
    change(NO_EVIDENCE);
  }

  function escape(event) {
    if (event.key !== "Escape" || event.target.matches("input")) return;
    if (!evidence.element.hidden) closeEvidence();
    else if (current().parameters.has("column")) change({ column: null });
  }

  // The whole document goes full screen, so that a failure's message can still show above the diagram.
  const fullScreen = () =>
    document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen();

  function draw(parameters) {
    const focused = document.activeElement;
    const { value, selectionStart, selectionEnd } = focused;
    put(
      toolbar,
      choiceControls(diagram, parameters),
      h(
        "span.line.end",
        document.fullscreenEnabled &&
          h("button", { "data-key": "full", onclick: () => act(fullScreen) }, "Full screen"),
        exportButton(viewport.world, `lineage-${label(diagram.subject)}`),
        downloadButton("Download CSV", address("page/diagram", { ...question(parameters), format: "csv" })),
      ),
    );
    put(
      notices,
      diagram.note && notice(diagram.note),
      diagram.left_out.map((sentence) => notice(sentence)),
      diagram.tables.length === 0 && notice("It moves no data between tables."),
      diagram.truncated &&
        notice("Cut short: there is more than one diagram can show. Choose fewer hops, or one direction."),
    );
    put(legend, wireLegend(diagram), boxLegend(diagram));
    viewport.show(
      [wireLayer(diagram, explain), boxLayer(diagram, parameters, actions)],
      diagram.tables,
      Boolean(diagram.column),
    );
    if (focused.isConnected) return;
    const again = byKey(focused.dataset.key) ?? viewport.element;
    again.focus({ preventScroll: true });
    // The user may have typed on while the diagram was on its way.
    if (again.matches(".finder")) Object.assign(again, { value, selectionStart, selectionEnd });
  }

  function centre() {
    const target = byKey(diagram.column?.id) ?? stage.querySelector(".own .head");
    (chosenWire()?.lastChild ?? target)?.scrollIntoView({ block: "center", inline: "center" });
  }

  function showEvidence(parameters) {
    const edge = Object.fromEntries(Object.keys(NO_EVIDENCE).map((key) => [key, parameters.get(key)]));
    const key = wireKey(edge.source, edge.target);
    for (const wire of stage.querySelectorAll(".wire")) wire.classList.toggle("chosen", wire.dataset.key === key);
    if (evidence.show(edge)) evidence.element.focus();
  }

  function redraw(fresh, parameters, inPlace) {
    const before = byKey(anchor)?.getBoundingClientRect();
    diagram = fresh;
    // An expansion whose table has gone must not come back with that table.
    amend({ up: diagram.up, down: diagram.down });
    if (!viewport.element.isConnected) put(canvas, picture);
    draw(parameters);
    showEvidence(parameters);
    const after = byKey(anchor)?.getBoundingClientRect();
    const hold = () => (before && after ? viewport.element.scrollBy(after.x - before.x, after.y - before.y) : centre());
    if (inPlace) hold();
    else viewport.settle(hold);
    anchor = null;
  }

  function update(parameters, inPlace = false) {
    const wanted = address("page/diagram", question(parameters));
    const isDrawn = wanted === shown && viewport.element.isConnected;
    load(
      () => (isDrawn ? diagram : get(wanted)),
      (fresh) => {
        if (!stage.isConnected) return;
        if (!isDrawn) redraw(fresh, parameters, inPlace);
        shown = address("page/diagram", question(current().parameters));
        if (!isDrawn) return;
        showEvidence(parameters);
        viewport.settle(() => chosenWire()?.lastChild.scrollIntoView({ block: "nearest", inline: "nearest" }));
      },
    );
  }

  function mounted() {
    draw(first);
    showEvidence(first);
    viewport.settle(centre);
  }
  return {
    title: label(diagram.subject),
    content: [subjectHeader(subjectOf(diagram), "lineage"), stage],
    mounted,
    update,
  };
}

/** A table's box also knows whether it is a view or a file. */
const subjectOf = ({ subject, tables }) => tables.find((box) => box.id === subject.id) ?? subject;
