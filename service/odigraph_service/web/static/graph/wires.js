// The diagram's edges, and their legend.

import { h, svg } from "../dom.js";

const ORIGINS = {
  mapping: "Mapping",
  procedure: "Procedure",
  scenario: "Scenario only",
  database: "View or routine",
  declared: "Declared",
};
const ARROW = 7;
const RETURN_DROP = 7;

function curve([x1, y1], [x2, y2]) {
  const middle = (x1 + x2) / 2;
  return `C${middle},${y1} ${middle},${y2} ${x2},${y2}`;
}

/** An edge that closes a cycle runs from right to left, a little lower than one that goes the other way. */
function route(start, end, lane, backwards) {
  const points = backwards ? [...lane].reverse().map(([x, y]) => [x, y + RETURN_DROP]) : lane;
  const stops = [start, ...points, end];
  return `M${start}${stops
    .slice(1)
    .map((stop, index) => curve(stops[index], stop))
    .join("")}`;
}

export function wireLayer(diagram, explain) {
  const tables = new Map(diagram.tables.map((table) => [table.id, table]));

  function end(tableId, id) {
    const table = tables.get(tableId);
    const index = table.rows.findIndex((row) => row.id === id);
    const row = table.rows[index];
    const offset = row ? diagram.head_height + (index + 0.5) * diagram.row_height : diagram.head_height / 2;
    return { table, y: table.y + offset, name: row ? `${table.name}.${row.name}` : table.name, carries: row?.carries };
  }

  function draw(wire) {
    const source = end(wire.source_table, wire.source);
    const target = end(wire.target_table, wire.target);
    const backwards = target.table.x < source.table.x;
    const [drop, back] = backwards ? [RETURN_DROP, ARROW] : [0, -ARROW];
    const start = [source.table.x + (backwards ? 0 : source.table.width), source.y + drop];
    const [x, y] = [target.table.x + (backwards ? target.table.width : 0), target.y + drop];
    const d = route(start, [x + back, y], wire.lane, backwards);
    const carries = wire.lit && wire.direct && source.carries && target.carries;
    const choose = () => explain(wire.source, wire.target);
    const name = `${source.name} to ${target.name}`;
    return svg(
      "g.wire",
      {
        class: [
          `from-${wire.origin}`,
          !wire.direct && "indirect",
          wire.inferred && "inferred",
          wire.lit && "lit",
          carries && "carries",
        ],
        role: "button",
        tabindex: 0,
        "aria-label": name,
        "data-key": `${wire.source} ${wire.target}`,
        onclick: choose,
        onkeydown: (event) => {
          if (event.key !== "Enter" && event.key !== " ") return;
          event.preventDefault();
          choose();
        },
      },
      svg("title", [name, ...wire.jobs].join("\n")),
      svg("path.grip", { d }),
      svg("path.stroke", { d }),
      svg("path.arrow", { d: `M${x},${y}l${back},-4v8z` }),
    );
  }

  // Later ones lie on top.
  const ordered = [...diagram.wires].sort((a, b) => a.lit - b.lit || a.direct - b.direct);
  return svg("svg.wires", ordered.map(draw));
}

/** Only what these wires show. */
export function legendEntries(wires) {
  const entry = (classes, text) =>
    h(
      "li",
      svg("svg", { class: classes, width: 26, height: 8, "aria-hidden": "true" }, svg("path.stroke", { d: "M1,4H25" })),
      text,
    );
  return [
    Object.entries(ORIGINS).map(
      ([origin, text]) => wires.some((wire) => wire.origin === origin) && entry(`from-${origin}`, text),
    ),
    wires.some((wire) => !wire.direct) && entry("indirect", "Filter or join"),
    wires.some((wire) => wire.inferred) && entry("inferred", "Inferred"),
  ];
}
