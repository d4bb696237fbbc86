// A count opens its list and narrows it to the rows that were counted. Without scripts, it leads to the whole list.
function narrow(list, keeps, label) {
  const rows = Array.from(list.querySelector("tbody").rows);
  rows.forEach((row, at) => { row.hidden = !keeps(row, at); });
  const shown = rows.filter((row) => !row.hidden).length;
  list.querySelector("output").textContent = label ? `${label}: ${shown} of ${rows.length}` : "";
  list.querySelector("button").hidden = !label;
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("[data-rows]");
  const list = link ? document.querySelector(link.getAttribute("href")) : event.target.closest("details");
  if (link || event.target.matches(".tools button")) {
    const chosen = link && new Set(link.dataset.rows.split(" "));
    list.querySelector("input").value = "";
    list.open = true;
    narrow(list, (row, at) => !chosen || chosen.has(String(at)), link && link.dataset.label);
  }
});

document.addEventListener("input", (event) => {
  const text = event.target.value.trim().toLowerCase();
  narrow(event.target.closest("details"), (row) => row.textContent.toLowerCase().includes(text), text && "Found");
});
