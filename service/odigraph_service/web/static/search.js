// The search box: suggestions as you type, chosen by mouse or keyboard.

import { get } from "./api.js";
import { h, put } from "./dom.js";
import { kindTag } from "./parts.js";
import { go, home, href } from "./routes.js";
import { groupBy, label } from "./words.js";

const PAUSE_MS = 90;
const SUGGESTIONS = 10;

function emphasised(name, text) {
  const start = name.toLowerCase().lastIndexOf(text.toLowerCase());
  const end = start + text.length;
  return start < 0 ? name : [name.slice(0, start), h("b", name.slice(start, end)), name.slice(end)];
}

export function startSearch(input, listbox) {
  let targets = [];
  let active = 0;
  let timer;
  const typed = () => input.value.trim();

  function activate(index) {
    active = (index + targets.length) % targets.length;
    [...listbox.children].forEach((option, at) => option.setAttribute("aria-selected", at === active));
    input.setAttribute("aria-activedescendant", `suggestion-${active}`);
  }

  function close() {
    clearTimeout(timer);
    targets = [];
    listbox.hidden = true;
    input.setAttribute("aria-expanded", false);
    input.removeAttribute("aria-activedescendant");
  }

  function choose(target) {
    close();
    input.value = "";
    input.blur();
    go(target);
  }

  async function suggest() {
    const text = typed();
    // If it fails, the results page will say why.
    const found = await get("api/v1/search", { text, limit: SUGGESTIONS }).catch(() => []);
    if (text !== typed() || document.activeElement !== input) return;
    const namesakes = groupBy(found, label);
    const contents = found.map((thing) => [
      h("span.name", emphasised(label(thing), text)),
      namesakes.get(label(thing)).length > 1 && h("span.muted", thing.database),
      kindTag(thing),
    ]);
    contents.push(h("span.muted", found.length ? `All results for “${text}”` : `No name holds “${text}”`));
    targets = [...found.map(home), href("search", { text })];
    const option = (content, index) =>
      h("li", { role: "option", id: `suggestion-${index}`, onclick: () => choose(targets[index]) }, content);
    put(listbox, contents.map(option));
    listbox.hidden = false;
    input.setAttribute("aria-expanded", true);
    activate(0);
  }

  input.addEventListener("input", () => {
    clearTimeout(timer);
    // Enter must not choose a suggestion for what was typed before.
    active = -1;
    if (typed()) timer = setTimeout(suggest, PAUSE_MS);
    else close();
  });
  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && targets.length) activate(active + step);
    else if (event.key === "Enter" && typed()) choose(targets[active] ?? href("search", { text: typed() }));
    else if (event.key === "Escape") close();
    else return;
    event.preventDefault();
  });
  input.addEventListener("blur", close);
  listbox.addEventListener("mousedown", (event) => event.preventDefault());
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input, textarea, select")) return;
    event.preventDefault();
    input.focus();
  });
}
