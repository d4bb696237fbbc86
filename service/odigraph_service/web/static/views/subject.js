// The heading and tabs that the views of one thing share.

import { h } from "../dom.js";
import { kindTag } from "../parts.js";
import { href } from "../routes.js";
import { hasImpact, hasLineage, isJob, label } from "../words.js";

export function subjectHeader(thing, active) {
  const details = ["details", isJob(thing) ? "Steps and callers" : "Details"];
  const others = [hasLineage(thing) && ["lineage", "Lineage"], hasImpact(thing) && ["impact", "What breaks?"]];
  const tabs = (isJob(thing) ? [details, ...others] : [...others, details]).filter(Boolean);
  const tab = ([view, name]) =>
    h("a", { href: href(view, { name: thing.id }), "aria-current": view === active && "page" }, name);
  return h(
    "header.subject",
    h("div.line", h("h1", label(thing)), kindTag(thing), h("span.muted", thing.database)),
    h("nav.tabs", { "aria-label": "Views" }, tabs.map(tab)),
  );
}
