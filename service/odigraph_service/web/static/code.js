// Code with numbered lines, some of them marked.

import { h } from "./dom.js";

const KEYWORDS =
  "select from where join left right full inner outer cross on and or not in is null as case when then else end " +
  "insert into values update set delete merge using matched create table view drop truncate alter group order by " +
  "having union all distinct with begin declare loop for if exists between like over partition execute immediate";
const TOKEN = new RegExp(
  `(--.*|/\\*.*?\\*/)|('[^']*')|(<[%?$@].*?[%?$@]>)|\\b(${KEYWORDS.replaceAll(" ", "|")})\\b`,
  "gi",
);
const TONES = ["comment", "string", "template", "keyword"];
const LONGEST_COLOURED = 2000;

function coloured(line) {
  if (line.length > LONGEST_COLOURED) return line;
  const parts = [];
  let end = 0;
  for (const match of line.matchAll(TOKEN)) {
    parts.push(line.slice(end, match.index), h("span", { class: TONES[match.slice(1).findIndex(Boolean)] }, match[0]));
    end = match.index + match[0].length;
  }
  return [parts, line.slice(end)];
}

export function codeBlock(text, marked = []) {
  const lines = text.split(/\r?\n/).map((line, index) => {
    const element = marked.includes(index + 1) ? "mark" : "span";
    return h(`${element}.code-line`, { "data-line": index + 1 }, h("span", coloured(line)));
  });
  const block = h("pre.code", { tabindex: 0 }, lines);
  requestAnimationFrame(() => {
    const mark = block.querySelector("mark");
    if (mark) block.scrollTop = mark.offsetTop - block.clientHeight / 3;
  });
  return block;
}

/** A step's commands as written, and its SQL where substitution changed it. */
export function stepCode({ code, source_code, sql }, lines = [], sourceLines = []) {
  return [
    source_code && [h("h4", "On the source"), codeBlock(source_code, sourceLines), code && h("h4", "On the target")],
    code && codeBlock(code, lines),
    sql && sql.trim() !== code?.trim() && h("details.aside", h("summary", "SQL after substitution"), codeBlock(sql)),
  ];
}
