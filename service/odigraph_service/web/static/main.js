// Starts the page, and shows the view that the URL names.

import { Problem, get, request } from "./api.js";
import { put } from "./dom.js";
import { failure } from "./parts.js";
import { current } from "./routes.js";
import { startSearch } from "./search.js";
import { assessment } from "./views/assessment.js";
import { graphqlConsole } from "./views/console.js";
import { details } from "./views/details.js";
import { gaps } from "./views/gaps.js";
import { impact } from "./views/impact.js";
import { lineage } from "./views/lineage.js";
import { overview } from "./views/overview.js";
import { results } from "./views/results.js";
import { signIn } from "./views/sign-in.js";

// A view takes the URL's parameters and gives { title, content }. With `update`, it stays for as long as its name does.
const VIEWS = new Map(
  Object.entries({
    "": overview,
    search: results,
    console: graphqlConsole,
    lineage,
    impact,
    details,
    gaps,
    assessment,
  }),
);

const main = document.getElementById("main");
let shown = {};
let renders = 0;

async function build(view, parameters) {
  try {
    if (!VIEWS.has(view)) throw new Problem({ title: "Not found", detail: "There is no such page." });
    return await VIEWS.get(view)(parameters);
  } catch (error) {
    if (!(error instanceof Problem)) console.error(error);
    return error.status === 401
      ? signIn(start)
      : { title: error.title, content: failure(error, view, view === "assessment" ? "for" : "name") };
  }
}

function show(page, place) {
  const focused = main.contains(document.activeElement) && document.activeElement.id;
  const stays = place === shown.place;
  shown = { ...page, place };
  document.title = `${page.title} · odigraph`;
  put(main, page.content);
  if (!stays) main.scrollTop = 0;
  const focus = main.querySelector("[autofocus]") ?? (stays && focused && document.getElementById(focused));
  if (!document.activeElement.matches("#search")) (focus || main).focus({ preventScroll: true });
  page.mounted?.();
}

async function render() {
  const { view, parameters } = current();
  const place = `${view} ${parameters.get("name") ?? parameters.get("label")}`;
  const mine = ++renders;
  for (const link of document.querySelectorAll(".top nav a"))
    link.ariaCurrent = link.hash === `#/${view}` ? "page" : null;
  main.ariaBusy = true;
  if (shown.update && shown.place === place) {
    await shown.update(parameters);
  } else {
    const page = await build(view, parameters);
    if (mine === renders) show(page, place);
  }
  if (mine === renders) main.ariaBusy = false;
}

async function start() {
  // If the server is away, the view says so.
  const session = await get("session").catch(() => ({ signed_in: true }));
  document.getElementById("sign-out").hidden = !(session.needs_token && session.signed_in);
  if (session.signed_in) await render();
  else show(signIn(start));
}

function startTheme(button) {
  const root = document.documentElement;
  root.dataset.theme = localStorage.getItem("theme") ?? "";
  button.addEventListener("click", () => {
    const dark = root.dataset.theme
      ? root.dataset.theme === "dark"
      : matchMedia("(prefers-color-scheme: dark)").matches;
    root.dataset.theme = dark ? "light" : "dark";
    localStorage.setItem("theme", root.dataset.theme);
  });
}

startTheme(document.getElementById("theme"));
startSearch(document.getElementById("search"), document.getElementById("suggestions"));
document.getElementById("skip").addEventListener("click", () => main.focus());
document
  .getElementById("sign-out")
  .addEventListener("click", () => request("session", { method: "DELETE" }).then(start));
addEventListener("hashchange", render);
start();
