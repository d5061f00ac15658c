// The wheel and one finger scroll the page. The map takes Ctrl with the wheel, and two fingers.

let hintTimer;
function hint(text) {
  byId("hint").textContent = text;
  clearTimeout(hintTimer);
  hintTimer = setTimeout(() => (byId("hint").textContent = ""), 1200);
}

// These run on the way down to the map, before Leaflet sees the event.
const early = { capture: true, passive: true };
const sheet = byId("map").parentElement;
sheet.addEventListener("wheel", (event) => {
  if (event.ctrlKey || event.metaKey) return;
  event.stopPropagation();
  hint("Hold Ctrl or ⌘ and scroll to zoom");
}, early);
sheet.addEventListener("pointerdown", ({ pointerType }) => {
  if (pointerType === "touch") map.dragging.disable();
  else map.dragging.enable();
}, early);
sheet.addEventListener("touchmove", (event) => {
  if (event.touches.length === 1) hint("Move the map with two fingers");
  else if (event.cancelable) event.preventDefault();
}, { capture: true, passive: false });

// A table is one stop of the Tab key. The arrows move along its rows, and Enter chooses one.
function onChoosing(rows, choose) {
  const entry = (row) => rows.forEach((other) => (other.tabIndex = other === row ? 0 : -1));
  const visible = (row) => rows.includes(row) && row.offsetParent;
  rows.forEach((row, at) => {
    row.addEventListener("click", () => {
      sheet.scrollIntoView({ behavior: calm ? "auto" : "smooth", block: "nearest" });
      choose(at);
    });
    row.addEventListener("keydown", (event) => {
      const next = { ArrowDown: row.nextElementSibling, ArrowUp: row.previousElementSibling };
      if (event.key === "Enter" || event.key === " ") row.click();
      else if (visible(next[event.key])) next[event.key].focus();
      else return;
      event.preventDefault();
    });
  });
  // Sorting moves the rows, and may fold away the one that Tab would have reached.
  const reset = () => entry([...rows[0].parentElement.rows].find(visible));
  if (rows.length) rows[0].closest("table").tHead.addEventListener("click", reset);
  entry(rows[0]);
}
