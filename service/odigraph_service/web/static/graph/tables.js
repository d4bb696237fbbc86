// A table in the diagram: its name, its rows, and the buttons that open the next hop.

import { h } from "../dom.js";
import { href } from "../routes.js";
import { counted } from "../words.js";

function hopButton(table, side, parameters, actions) {
  const count = table[`${side}stream`];
  const opened = parameters.getAll(side).includes(table.id);
  if (!count && !opened) return null;
  const text = opened
    ? `Hide what is ${side}stream of ${table.name}`
    : `Show ${counted(count, "table")} ${side}stream of ${table.name}`;
  const attributes = {
    class: side,
    title: text,
    "aria-label": text,
    "data-key": `${side} ${table.id}`,
    onclick: () => actions[side](table),
  };
  return h("button.hop", attributes, opened ? "−" : `+${count}`);
}

export function tableBox(table, diagram, parameters, actions) {
  const row = ({ id, name, type, lit, carries }) =>
    h(
      "button.row",
      {
        class: [lit && "lit", carries && "carries"],
        title: [name, type].filter(Boolean).join(" "),
        "aria-pressed": String(id === diagram.column?.id),
        "aria-label": `${table.name}.${name}`,
        "data-key": id,
        style: { height: `${diagram.row_height}px` },
        onclick: () => actions.light(table, id),
      },
      h("span", name),
      h("small", type?.replace(/\(.*/, "").toLowerCase()),
    );
  const badge = (element, text, attributes, sign) =>
    h(`${element}.badge`, { title: text, "aria-label": text, ...attributes }, sign);
  return h(
    "div.table",
    {
      class: [table.own && "own", table.lit && "lit"],
      role: "group",
      "aria-label": table.name,
      style: { left: `${table.x}px`, top: `${table.y}px`, width: `${table.width}px`, height: `${table.height}px` },
    },
    hopButton(table, "up", parameters, actions),
    h(
      "button.head",
      {
        title: [table.name, table.database].filter(Boolean).join("\n"),
        "aria-label": `Columns of ${table.name}`,
        "aria-expanded": String(table.opened),
        "data-key": table.id,
        style: { height: `${diagram.head_height}px` },
        onclick: () => actions.open(table),
      },
      h("small", [table.schema, table.type !== "table" && table.type].filter(Boolean).join(" · ")),
      h("b", table.table),
    ),
    h(
      "div.badges",
      table.gaps > 0 &&
        badge(
          "a",
          `${counted(table.gaps, "gap")} may hide more edges of ${table.name}`,
          { class: "warning", href: href("details", { name: table.id }) },
          "!",
        ),
      table.feeds_itself &&
        badge("button", `${table.name} feeds itself`, { onclick: () => actions.explain(table.id, table.id) }, "↻"),
      table.id !== diagram.subject.id &&
        badge("a", `Go to ${table.name}`, { href: href("lineage", { name: table.id }) }, "→"),
    ),
    table.rows.map(row),
    hopButton(table, "down", parameters, actions),
  );
}
