// Starts the page, and shows the view that the URL names.

import { Problem, get, request } from "./api.js";
import { put } from "./dom.js";
import { act, loader } from "./loading.js";
import { arrive, enterPlace, recall, restoreScroll } from "./place.js";
import { current } from "./routes.js";
import { startSearch } from "./search.js";
import { assessment } from "./views/assessment.js";
import { browse } from "./views/browse.js";
import { graphqlConsole } from "./views/console.js";
import { details } from "./views/details.js";
import { explain } from "./views/explain.js";
import { failure } from "./views/failure.js";
import { gaps } from "./views/gaps.js";
import { impact } from "./views/impact.js";
import { lineage } from "./views/lineage.js";
import { overview } from "./views/overview.js";
import { plan } from "./views/plan.js";
import { recover } from "./views/recover.js";
import { register } from "./views/register.js";
import { results } from "./views/results.js";
import { signIn } from "./views/sign-in.js";
import { ticket } from "./views/ticket.js";

// A view takes the URL's parameters and gives { title, content }. With `update`, it stays for as long as its name does.
const VIEWS = new Map(
  Object.entries({
    "": overview,
    search: results,
    console: graphqlConsole,
    assessment,
    browse,
    details,
    explain,
    gaps,
    impact,
    lineage,
    plan,
    recover,
    register,
    ticket,
  }),
);

const [main, menu, signOut] = ["main", "menu", "sign-out"].map((id) => document.getElementById(id));
const load = loader(main, (error, retry) => show(error.status === 401 ? signIn(start) : failure(error, retry)));
let shown = {};

function show(page, subject) {
  const focused = main.contains(document.activeElement) && document.activeElement.id;
  shown = { ...page, subject };
  document.title = `${page.title} · odigraph`;
  put(main, page.content);
  arrive();
  const returning = Boolean(recall("main"));
  main.scrollTop = 0;
  for (const element of document.querySelectorAll("[data-scroll]")) restoreScroll(element, element.dataset.scroll);
  const focus = (focused && document.getElementById(focused)) || main.querySelector("[autofocus]") || main;
  if (!document.activeElement.matches("#search")) focus.focus({ preventScroll: true });
  page.mounted?.();
  if (!returning) main.querySelector(".step.chosen")?.scrollIntoView({ block: "center" });
}

function render() {
  enterPlace();
  const { view, parameters } = current();
  const subject = `${view} ${parameters.get("name")}`;
  menu.ariaExpanded = false;
  put(document.getElementById("toast"));
  for (const link of document.querySelectorAll(".top nav a"))
    link.ariaCurrent = link.hash === `#/${view}` ? "page" : null;
  // Even a view that stays goes through the loader, which then drops any other view that is still on its way.
  if (shown.update && shown.subject === subject) {
    arrive();
    return load(() => parameters, shown.update);
  }
  const build =
    VIEWS.get(view) ?? (() => Promise.reject(new Problem({ status: 404, detail: "There is no such page." })));
  return load(
    () => build(parameters),
    (page) => show(page, subject),
  );
}

function start() {
  shown = {};
  return load(
    () => get("session"),
    (session) => {
      signOut.hidden = !(session.needs_token && session.signed_in);
      if (session.signed_in) render();
      else show(signIn(start));
    },
  );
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
menu.addEventListener("click", () => (menu.ariaExpanded = menu.ariaExpanded !== "true"));
signOut.addEventListener("click", () => act(() => request("session", { method: "DELETE" }).then(start)));
addEventListener("hashchange", render);
start();
