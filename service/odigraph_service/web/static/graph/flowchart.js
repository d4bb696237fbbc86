// A load plan, package or scenario as a picture. The browser lays the steps out, and the arrows are drawn over them.

import { h, put, svg } from "../dom.js";
import { home, href, stepHref } from "../routes.js";
import { groupBy, kindName, label, spoken, stepFlags } from "../words.js";

const OUTCOMES = {
  fails: ["Fails", "fails"],
  ignores_error: ["Fails silently", "silent"],
  blocked: ["Does not start", "blocked"],
  may_be_stopped: ["May be stopped", "blocked"],
  runs: ["Still runs", "runs"],
  runs_after_error: ["Runs because of the failure", "runs"],
  idle: ["Not run, as before", "dormant"],
};
const FRAMES = {
  serial: "one after another",
  parallel: "at the same time",
  case: "one of these, by a variable's value",
  when: "if the value matches",
  else: "otherwise",
  exception: "only after a failure",
};
const ARROWS = { ok: "OK: after success", ko: "KO: after failure", yes: "If true", no: "If false" };
const [TIP, LANE, LANES] = [7, 11, 4];

/** A step often has the name of the job that it runs, which then need not be said twice. */
const calleeWords = (callee, step) =>
  callee.name === step
    ? [kindName(callee), callee.version].filter(Boolean).join(", version ")
    : `${kindName(callee)} ${label(callee)}`;
const actionWords = ({ action, type }) => action && `${spoken(action)}${type === "variable" ? " a variable" : ""}`;

/** The steps that can follow one, each with the kind of its arrow. */
function exits({ attributes: { evaluates, on_ok, on_ko } }) {
  const kinds = evaluates ? ["yes", "no"] : ["ok", "ko"];
  return [on_ok, on_ko].map((to, index) => ({ to, kind: kinds[index] })).filter(({ to }) => to);
}

/** The path of successes runs down the first column. Each other branch starts to the right of where it leaves. */
function gridPlaces(steps) {
  const byId = new Map(steps.map((step) => [step.id, step]));
  const places = new Map();
  const depths = [];
  const pending = [{ to: steps[0].id, row: 0, column: 0 }];
  for (const step of steps) {
    if (!places.has(step.id) && !pending.length) pending.push({ to: step.id, row: Math.max(...depths), column: 0 });
    while (pending.length) {
      let { to, row, column } = pending.shift();
      for (row = Math.max(row, depths[column] ?? 0); byId.has(to) && !places.has(to); row++) {
        places.set(to, { row, column });
        depths[column] = row + 1;
        const { on_ok, on_ko } = byId.get(to).attributes;
        if (on_ko) pending.push({ to: on_ko, row, column: column + 1 });
        to = on_ok;
      }
    }
  }
  return places;
}

/** Arrows that do not go straight down run in the gap beside a column, where each target has its own lane. */
function arrowPath(from, to, isNext, lane) {
  if (isNext) {
    const x = (to.left + to.right) / 2;
    return [`M${x},${from.bottom}V${to.top - TIP}`, `M${x},${to.top}l-4,${-TIP}h8z`];
  }
  // They leave a step below its middle and enter above it, so that those going out and in do not meet.
  const end = to.top + to.height / 3;
  const start = from.top === to.top && from.left < to.left ? end : from.bottom - from.height / 3;
  const isLeftwards = to.right < from.left;
  const x = (isLeftwards ? from : to).left - 16 - LANE * (lane % LANES);
  const [tip, back] = isLeftwards ? [to.right, TIP] : [to.left, -TIP];
  const side = to.left > from.right ? from.right : from.left;
  return [`M${side},${start}H${x}V${end}H${tip + back}`, `M${tip},${end}l${back},-4v8z`];
}

/** `outcomes` gives, by step, what a change does to it, as a key of OUTCOMES. */
export function flowchart(job, outcomes = {}) {
  const children = groupBy(job.steps, (step) => step.attributes.parent);
  const names = new Map(job.steps.map((step) => [step.id, step.name]));
  const callees = groupBy(
    job.related.filter((other) => other.relation === "runs"),
    (other) => other.step_id,
  );
  const elements = new Map();
  const arrows = [];

  function remarks({ id, attributes }) {
    const flags = stepFlags(attributes);
    return [
      outcomes[id] && h("b.outcome", { class: OUTCOMES[outcomes[id]][1] }, OUTCOMES[outcomes[id]][0]),
      flags.map((words) => h("span.flag", words)),
      !attributes.branching &&
        attributes.on_error &&
        h("span.flag.ko", `on failure: ${names.get(attributes.on_error)}`),
    ];
  }

  function leaf(step) {
    const { id, name, attributes } = step;
    const [callee] = callees.get(id) ?? [];
    const what = callee ? calleeWords(callee, name) : actionWords(attributes);
    const isIdle = attributes.disabled || attributes.unreachable;
    return h(
      "div.plan-step",
      { class: [OUTCOMES[outcomes[id]]?.[1], isIdle && "idle"], role: "group", "aria-label": name },
      h("a.name", { href: callee ? home(callee) : stepHref(job.id, { step_id: id }), title: name }, name),
      h(
        "div.remarks.single",
        h("small", { title: what }, what),
        !isIdle && h("a.unprinted.end", { href: href("recover", { name: job.id, step: id }) }, "If it fails"),
      ),
      h("div.remarks", remarks(step)),
    );
  }

  function frame(step, held) {
    const { type, operator, value } = step.attributes;
    const meaning = type === "when" && value ? `if the value ${operator ?? "="} ${value}` : FRAMES[type];
    return h(
      "div.plan-frame",
      { role: "group", "aria-label": step.name },
      h("div.remarks", h("b", step.name), h("small", meaning), remarks(step)),
      ["parallel", "case"].includes(type) ? h("div.abreast", held.map(element)) : sequence(held),
    );
  }

  function element(step) {
    // A scenario's step holds its commands, which are too fine for the picture.
    const held = !step.attributes.branching && children.get(step.id);
    elements.set(step.id, held ? frame(step, held) : leaf(step));
    return elements.get(step.id);
  }

  function sequence(steps) {
    arrows.push(
      ...steps.slice(1).map((step, index) => ({ from: steps[index].id, to: step.id, kind: "ok", isNext: true })),
    );
    return h("div.sequence", steps.map(element));
  }

  function branches(steps) {
    const places = gridPlaces(steps);
    for (const step of steps) {
      const { row, column } = places.get(step.id);
      element(step).style.gridArea = `${row + 1} / ${column + 1}`;
      for (const exit of exits(step).filter(({ to }) => places.has(to))) {
        const there = places.get(exit.to);
        arrows.push({ ...exit, from: step.id, isNext: there.column === column && there.row === row + 1 });
      }
    }
    return h(
      "div.branches",
      steps.map((step) => elements.get(step.id)),
    );
  }

  const top = children.get(undefined) ?? [];
  const [handlers, usual] = [true, false].map((wanted) =>
    top.filter((step) => (step.attributes.type === "exception") === wanted),
  );
  const body = usual.some((step) => step.attributes.branching) ? branches(usual) : sequence(usual);
  const layer = svg("svg.arrows", { "aria-hidden": "true" });
  const picture = h("div.flowchart", layer, body, handlers.length > 0 && h("div.abreast", handlers.map(element)));

  function drawArrows() {
    const origin = layer.getBoundingClientRect();
    function bounds(step) {
      const { x, y, width, height } = elements.get(step).getBoundingClientRect();
      return new DOMRect(x - origin.x, y - origin.y, width, height);
    }
    const targets = [...new Set(arrows.filter(({ isNext }) => !isNext).map(({ to }) => to))];
    const arrow = ({ from, to, kind, isNext }) => {
      const [line, tip] = arrowPath(bounds(from), bounds(to), isNext, targets.indexOf(to));
      return svg("g", { class: kind }, svg("path.stroke", { d: line }), svg("path.arrow", { d: tip }));
    };
    put(layer, arrows.map(arrow));
  }
  new ResizeObserver(drawArrows).observe(picture);

  const sample = (kind) =>
    svg("svg", { class: kind, width: 26, height: 8, "aria-hidden": "true" }, svg("path.stroke", { d: "M1,4H25" }));
  const kinds = Object.keys(ARROWS).filter((kind) => arrows.some((arrow) => arrow.kind === kind));
  const legend = h(
    "ul.legend",
    { "aria-label": "Legend" },
    kinds.map((kind) => h("li", sample(kind), ARROWS[kind])),
    body.matches(".branches") && h("li", "A step without a KO arrow ends the run if it fails."),
  );
  return { picture, content: [h("div.scrolls", { tabindex: 0, "data-scroll": `picture ${job.id}` }, picture), legend] };
}
