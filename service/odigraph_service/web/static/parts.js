// Pieces that several views show.

import { h } from "./dom.js";
import { home, href, stepHref } from "./routes.js";
import { heading, isData, isJob, label, number, spoken } from "./words.js";

const BATCH = 100;

export const tag = (text, tone) => h("span.tag", { class: tone }, text);

export function kindTag(thing) {
  const tone = thing.kind === "procedure" ? "procedure" : isData(thing) ? "data" : isJob(thing) ? "job" : null;
  return tag(spoken(thing.kind), tone);
}

export const link = (thing) => h("a.name", { href: home(thing), title: thing.database }, label(thing));
export const notice = (...content) => h("p.notice", { role: "status" }, content);
export const empty = (text) => h("p.empty", text);
export const joined = (items, separator = ", ") => items.map((item, index) => [index > 0 && separator, item]);

export function card(title, ...content) {
  return h("section.card", h("h2", title), content);
}

/** Appends the first items to the holder, and returns a button that appends more while there are any. */
function gradually(holder, items, render, first = BATCH) {
  let shown = 0;
  const more = h("button.more", { onclick: () => add(BATCH * 5) });
  function add(count) {
    holder.append(...items.slice(shown, (shown += count)).map(render));
    more.hidden = shown >= items.length;
    more.textContent = `Show more (${number(items.length - shown)} left)`;
  }
  add(first);
  return more;
}

/** `columns` maps each heading to a function of an item. Headings that start with # are numbers. */
export function table(items, columns, first) {
  const cells = Object.entries(columns).map(([title, cell]) => [
    title.replace(/^#/, ""),
    cell,
    title[0] === "#" && "number",
  ]);
  const head = h(
    "tr",
    cells.map(([title, , align]) => h("th", { scope: "col", class: align }, title)),
  );
  const body = h("tbody");
  const row = (item) =>
    h(
      "tr",
      cells.map(([, cell, align]) => h("td", { class: align }, cell(item))),
    );
  const more = gradually(body, items, row, first);
  return [h("div.scrolls", h("table", h("thead", head), body)), more];
}

const bar = (share, tone) => h("span.bar", h("span", { class: tone, style: { width: `${share * 100}%` } }));

/** `rows` are [label, count]. */
export function bars(rows, tone) {
  const most = Math.max(1, ...rows.map(([, count]) => count));
  return h(
    "div.bars",
    rows.map(([name, count]) => [h("span", name), bar(count / most, tone), h("b", number(count))]),
  );
}

export const figure = (value, caption, target) =>
  h(target ? "a.figure" : "div.figure", { href: target }, h("b", value), h("span", caption));

/** Any stored value: text, a list or a record. */
function value(content) {
  if (Array.isArray(content))
    return content.some((item) => typeof item === "object") ? content.map(value) : content.join(", ");
  if (content && typeof content === "object") return facts(content);
  return typeof content === "boolean" ? (content ? "Yes" : "No") : String(content ?? "");
}

export function facts(record) {
  // Keys in upper case are ODI's own, such as a KM's options.
  const term = (key) => (key === key.toLowerCase() ? heading(key) : key);
  return h(
    "dl.facts",
    Object.entries(record).map(([key, content]) => [h("dt", term(key)), h("dd", value(content))]),
  );
}

export function gapItem(gap, ...extra) {
  const job = { kind: gap.job_kind, name: gap.job, version: gap.version };
  const place = [label(job), gap.step, gap.line && `line ${gap.line}`].filter(Boolean).join(" › ");
  return h(
    "li.gap",
    h(
      "div.line",
      tag(spoken(gap.reason), "warning"),
      gap.job_id ? [kindTag(job), h("a.name", { href: stepHref(gap.job_id, gap.step_id, gap.line) }, place)] : gap.file,
      gap.dormant && tag("never runs"),
      extra,
    ),
    h("p", gap.detail),
    h("p.muted", gap.remedy),
  );
}

export function list(items, render, first) {
  const holder = h("ul.rows");
  return [holder, gradually(holder, items, render, first)];
}

export function failure(error, view, parameter) {
  const choices = error.candidates ?? [];
  return h(
    "div.failure",
    { role: "alert" },
    h("h1", choices.length && error.status === 409 ? "Which one?" : (error.title ?? "Something went wrong")),
    h("p", choices.length ? error.message.split("\n")[0] : error.message),
    h(
      "ul",
      choices.map((name) => h("li", h("a.name", { href: href(view, { [parameter]: name }) }, name))),
    ),
  );
}
