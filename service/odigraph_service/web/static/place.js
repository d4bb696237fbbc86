// The user's place in each entry of the history: what is scrolled, unfolded or shown in full.
// It is not in the URL, since it is not worth sharing, but Back and a reload return to it.

const KEPT_ENTRIES = 100;
const places = new Map(JSON.parse(sessionStorage.getItem("places")));
let place = {};
let isOnScreen = false;

addEventListener("pagehide", () => sessionStorage.setItem("places", JSON.stringify([...places].slice(-KEPT_ENTRIES))));

/** Switches to the place of the history's current entry. */
export function enterPlace() {
  if (!history.state) history.replaceState({ entry: Math.random() }, "");
  const { entry } = history.state;
  if (!places.has(entry)) places.set(entry, {});
  place = places.get(entry);
  isOnScreen = false;
}

/** Until its view is shown, a scroll is that of the view before, and must not be kept in this place. */
export const arrive = () => (isOnScreen = true);

export const recall = (key) => place[key];
export const remember = (key, value) => (place[key] = value);

export const rememberScroll = (element, key) => remember(key, [element.scrollLeft, element.scrollTop]);

/** Whether there was a position to return to. */
export function restoreScroll(element, key) {
  if (recall(key)) element.scrollTo(...recall(key));
  return Boolean(recall(key));
}

// Any element with data-scroll keeps its position under that name.
function keepScroll({ target }) {
  if (isOnScreen && target.dataset?.scroll) rememberScroll(target, target.dataset.scroll);
}
document.addEventListener("scroll", keepScroll, { capture: true, passive: true });
