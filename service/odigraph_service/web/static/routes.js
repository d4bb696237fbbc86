// Every view has a URL: #/view?parameters.

import { queryString } from "./api.js";
import { isData } from "./words.js";

export const href = (view, parameters = {}) => `#/${view}${queryString(parameters)}`;

/** Where a click on a thing leads: data to its lineage, and all else to its details. */
export const home = (thing) => href(isData(thing) ? "lineage" : "details", { name: thing.id });

export const stepHref = (job, step, line, onSource) =>
  href("details", { name: job, step, [onSource ? "source_line" : "line"]: line });

export function current() {
  const [view, ...query] = location.hash.replace(/^#\/?/, "").split("?");
  return { view, parameters: new URLSearchParams(query.join("?")) };
}

/** Changes some of the current view's parameters. An array repeats one, and null removes it. */
export function changed(changes) {
  const { view, parameters } = current();
  const kept = Object.fromEntries([...parameters.keys()].map((key) => [key, parameters.getAll(key)]));
  return href(view, { ...kept, ...changes });
}

export function go(target) {
  location.hash = target;
}
