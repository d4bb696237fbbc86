// A thing's stored attributes as a person would say them, with the raw fields behind a fold.

import { h } from "../dom.js";
import { fold } from "../lists.js";
import { card, definitions, joined, tagLink } from "../parts.js";
import { href } from "../routes.js";
import { capital, counted, duration, heading, moment, number } from "../words.js";

const STATUSES = {
  called: "A job or a schedule calls this version.",
  run: "It ran recently, but nothing known calls it.",
  latest: "This is the latest version, and nothing known calls it.",
  superseded: "A later version replaced it, and nothing calls it.",
};

function runs({ count, failures, last, seconds, rows }) {
  return [
    `${counted(count, "run")}, of which ${failures ? number(failures) : "none"} failed.`,
    last && `The last was on ${moment(last)}.`,
    seconds !== undefined &&
      `A run takes about ${duration(seconds)}${rows ? ` and moves ${counted(Math.round(rows), "row")}` : ""}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

const lines = (items) => items.map((item) => h("div", item));
const text = (value) => [value].flat().join(", ");
const constraint = ({ name, type, columns = [], references }) =>
  `${heading(type)} ${columns.length ? `(${columns.join(", ")})` : name}${references ? ` to ${references}` : ""}`;

function fields({ project, schema, database }, section) {
  const browsed = (facet, within) => (value) =>
    h("a", { href: href("browse", { section, ...within, [facet]: value }) }, value);
  return {
    description: ["Description", text],
    type: ["Type", (type) => capital(type)],
    nullable: ["May be null", (nullable) => (nullable ? "Yes" : "No")],
    tags: ["Tags", (names) => joined(names.map(tagLink), " ")],
    patterns: ["Marks", lines],
    owner: ["Owner", browsed("owner")],
    project: ["Project", browsed("project")],
    folder: ["Folder", browsed("folder", { project })],
    schema: ["Schema", () => h("a", { href: href("browse", { database, schema }) }, schema)],
    technology: ["Technology", text],
    servers: ["Data servers", text],
    logical_schemas: ["Logical schemas", text],
    models: ["Models", text],
    described: [
      "Columns",
      (known) => (known ? "All are known, from a model or DDL." : "Only those that code names are known."),
    ],
    keys: ["Keys", (keys) => lines(keys.map(constraint))],
    constraints: ["Constraints", (constraints) => lines(constraints.map(constraint))],
    status: ["Use", (status) => STATUSES[status]],
    origin_kind: ["Kind of design", heading],
    designs: [
      "Knowledge modules",
      (designs) => lines([...new Set(designs.flatMap(({ kms = [] }) => kms.map((km) => km.name)))]),
    ],
    when: ["When", (when) => capital(when)],
    active: ["Active", (active) => (active ? "Yes" : "No")],
    datatype: ["Type", (type) => capital(type)],
    default: ["Default", text],
    file: ["File", text],
    changed: ["Last changed", (date) => moment(date).replace(" at 00:00", "")],
    last_load: ["Last loaded", moment],
    runs: ["In the logs", runs],
  };
}

/** Any stored value: text, a list or a record. */
function raw(content) {
  if (Array.isArray(content))
    return content.some((item) => typeof item === "object") ? content.map(raw) : text(content);
  if (!content || typeof content !== "object") return String(content);
  return definitions(Object.entries(content).map(([key, value]) => [key, raw(value)]));
}

/** Every stored attribute, so that one which the page has no words for is still shown. */
export const allFields = (key, attributes, open) =>
  h(
    "div.all",
    fold(key, "All stored fields", () => raw(attributes), { open }),
  );

export function aboutCard({ kind, attributes }) {
  const section = { dataset: "tables", column: "columns", consumer: "consumers" }[kind] ?? "jobs";
  const known = Object.entries(fields(attributes, section)).filter(([key]) => key in attributes);
  return (
    Object.keys(attributes).length > 0 &&
    card(
      "About",
      definitions(known.map(([key, [term, words]]) => [term, words(attributes[key])])),
      allFields("raw", attributes, known.length < 2),
    )
  );
}
