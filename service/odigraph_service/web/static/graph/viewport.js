// Pans and zooms the diagram, by pointer, wheel, buttons and keys.

import { h, put } from "../dom.js";

const MARGIN = 32;
const [SMALLEST, SMALLEST_READABLE, LARGEST_FITTED, LARGEST] = [0.1, 0.62, 1.1, 2];
const ZOOM_STEP = 1.25;
const PAN_STEP = 80;
const DRAG_THRESHOLD = 4;

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

function bounds(boxes) {
  const [left, top] = [Math.min(...boxes.map((box) => box.x)), Math.min(...boxes.map((box) => box.y))];
  const right = Math.max(...boxes.map((box) => box.x + box.width));
  const bottom = Math.max(...boxes.map((box) => box.y + box.height));
  return { left, top, width: right - left, height: bottom - top };
}

export function createViewport() {
  let [x, y, scale] = [0, 0, 1];
  let boxes = [];
  const world = h("div.world");
  const button = (name, sign, onclick) => h("button", { title: name, "aria-label": name, onclick }, sign);
  const element = h(
    "div.viewport",
    { tabindex: 0, role: "group", "aria-label": "Lineage diagram. Arrow keys pan, plus and minus zoom, and 0 fits." },
    world,
    h(
      "div.zoom",
      button("Zoom in", "+", () => zoom(ZOOM_STEP)),
      button("Zoom out", "−", () => zoom(1 / ZOOM_STEP)),
      button("Fit", "Fit", () => fit(SMALLEST)),
    ),
  );

  function pan(right, down) {
    x += right;
    y += down;
    world.style.transform = `translate(${Math.round(x)}px, ${Math.round(y)}px) scale(${scale})`;
  }

  function zoom(factor, atX = element.clientWidth / 2, atY = element.clientHeight / 2) {
    const ratio = clamp(scale * factor, SMALLEST, LARGEST) / scale;
    scale *= ratio;
    pan((atX - x) * (1 - ratio), (atY - y) * (1 - ratio));
  }

  const fittingScale = ({ width, height }) =>
    Math.min((element.clientWidth - 2 * MARGIN) / width, (element.clientHeight - 2 * MARGIN) / height);

  /** Shows everything or, where that would be too small to read, what is around the subject. */
  function fit(smallest = SMALLEST_READABLE) {
    if (!boxes.length) return;
    const whole = bounds(boxes);
    scale = clamp(fittingScale(whole), smallest, LARGEST_FITTED);
    const own = boxes.filter((box) => box.own);
    const centre = bounds(own.length ? own : boxes);
    const offset = (room, start, length) => {
      const spare = room - whole[length] * scale;
      const wanted = room / 2 - (centre[start] + centre[length] / 2 - whole[start]) * scale;
      return (spare >= MARGIN ? spare / 2 : clamp(wanted, spare - MARGIN, MARGIN)) - whole[start] * scale;
    };
    pan(offset(element.clientWidth, "left", "width") - x, offset(element.clientHeight, "top", "height") - y);
  }

  /** Shows it all if that stays readable. Otherwise it only shifts, so that the box just used stays under the pointer. */
  function refit(right = 0, down = 0) {
    if (fittingScale(bounds(boxes)) >= SMALLEST_READABLE) fit();
    else pan(right * scale, down * scale);
  }

  function reveal(target) {
    if (!target) return;
    const [inner, outer] = [target.getBoundingClientRect(), element.getBoundingClientRect()];
    const shift = (low, high) =>
      Math.max(outer[low] + MARGIN - inner[low], Math.min(0, outer[high] - MARGIN - inner[high]));
    pan(shift("left", "right"), shift("top", "bottom"));
  }

  function drag(down) {
    if (down.button !== 0) return;
    const ended = new AbortController();
    let last = down;
    const move = (event) => {
      if (last === down && Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) < DRAG_THRESHOLD)
        return;
      // Capturing also keeps the drag from ending as a click on a table.
      element.setPointerCapture(down.pointerId);
      pan(event.clientX - last.clientX, event.clientY - last.clientY);
      last = event;
    };
    addEventListener("pointermove", move, { signal: ended.signal });
    for (const type of ["pointerup", "pointercancel"])
      addEventListener(type, () => ended.abort(), { signal: ended.signal });
  }

  const keys = {
    ArrowLeft: () => pan(PAN_STEP, 0),
    ArrowRight: () => pan(-PAN_STEP, 0),
    ArrowUp: () => pan(0, PAN_STEP),
    ArrowDown: () => pan(0, -PAN_STEP),
    "+": () => zoom(ZOOM_STEP),
    "=": () => zoom(ZOOM_STEP),
    "-": () => zoom(1 / ZOOM_STEP),
    0: () => fit(SMALLEST),
  };
  element.addEventListener("keydown", (event) => {
    if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
  });
  element.addEventListener("pointerdown", drag);
  element.addEventListener("wheel", (event) => {
    event.preventDefault();
    const { left, top } = element.getBoundingClientRect();
    zoom(ZOOM_STEP ** clamp(-event.deltaY / 100, -1, 1), event.clientX - left, event.clientY - top);
  });
  world.addEventListener("focusin", ({ target }) => target.matches(":focus-visible") && reveal(target));

  function show(content, placed, dimmed) {
    boxes = placed;
    world.classList.toggle("dimmed", dimmed);
    put(world, content);
  }
  return { element, show, fit, refit, reveal };
}
