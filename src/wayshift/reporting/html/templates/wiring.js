// What each control does.

const currentView = () => document.querySelector("#view :checked")?.value ?? "change";
const isShown = (key) => document.querySelector(`#layers [value=${key}]`)?.checked ?? true;
const pins = []; // each with the test of whether it is to be seen

function repaint() {
  const view = currentView();
  for (const part of document.querySelectorAll("[data-view]")) part.hidden = part.dataset.view !== view;
  const field = document.querySelector(".find input");
  const role = view === "speeds" ? "Find" : field.dataset.role;
  field.ariaLabel = role;
  field.placeholder = field.placeholder.replace(/^\w+/, role);
  paintMap(view === "speeds" ? [data.layers[0], speedLayer()] : data.layers.filter(({ key }) => isShown(key)));
  for (const { layer, wanted } of pins) {
    if (wanted(view)) layer.addTo(map);
    else layer.remove();
  }
}

function setView(view) {
  const button = document.querySelector(`#view [value=${view}]`);
  if (button) button.checked = true;
  repaint();
}

function choosePoint(point, edge) {
  if (currentView() === "speeds") {
    probed = { point, edge: data.grid ? -1 : (edge ?? nearestEdge(point)) };
    if (!data.grid && edge === undefined) highlight([probed.edge]);
    repaint();
  } else if (nearestNode(point) >= 0) chooseEnd(nearestNode(point));
}

// ---- Pins and tables

function pinSites(table, sites, view) {
  const rows = [...document.querySelectorAll(`#${table} tbody tr`)];
  rows.splice(0, rows.length - sites.length); // the first rows may have no place on the map
  const visit = (at) => {
    setView(view);
    show(boundsOf(sites[at].box));
  };
  sites.forEach(({ kind, at }, index) => {
    const sign = document.querySelector(`#key .pin.${kind}`).textContent;
    const [what, where] = rows[index].cells;
    const layer = pin(at, `site ${kind}`, sign, `${what.textContent}: ${where.textContent}`);
    // A pin may hide the very place that the reader wants.
    layer.on("click", (event) => choosePoint(fromMap(map.mouseEventToLatLng(event.originalEvent))));
    const key = kind === "suspected" ? kind : "change";
    pins.push({ layer, wanted: (now) => now === view && (view === "speeds" || isShown(key)) });
  });
  onChoosing(rows, visit);
}

pinSites("sites", data.sites, "change");
pinSites("incidents", data.incidents, "speeds");
pins.push({ layer: tripLayer, wanted: (view) => view === "change" });
for (const [key, sign, text] of toGoal ? [["old", "☆", "Old goal"], ["new", "★", "Goal"]] : []) {
  const { goal } = routes[key];
  if (goal < 0 || (key === "old" && goal === routes.new.goal)) continue;
  const layer = pin(pointOf(goal), `goal ${key}`, sign, `${text} ${idOf(goal)}`);
  pins.push({ layer: layer.on("click", () => select(goal)), wanted: (view) => view === "change" });
}
onChoosing(tripRows, (at) => {
  setView("change");
  show(select(...routes.rows[at]));
});

// ---- Finding

function goTo(text, end) {
  const place = findPlace(text);
  byId("found").textContent = typeof place === "string" ? place : "";
  if (!place.point) return;
  highlight(place.edges ?? []);
  const near = place.edges ? sought.getBounds() : boundsOf([place.point]);
  if (currentView() === "speeds" || place.node < 0) {
    choosePoint(place.point, place.edge);
    return show(near);
  }
  const trip = chooseEnd(place.node, end);
  show(place.edges && !end ? near : trip);
}

document.querySelectorAll(".find").forEach((form, end) => {
  const [input] = form.elements;
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (input.value.trim()) goTo(input.value.trim(), end);
  });
  input.addEventListener("input", () => {
    const names = matchingStreets(input.value).slice(0, 8).map((code) => edges.names[code]);
    byId("streets").replaceChildren(...names.map((name) => new Option("", name)));
  });
});

// ---- The map's own controls, and printing

const buttons = L.control({ position: "topright" });
buttons.onAdd = () => {
  const bar = element("div", "", "leaflet-bar views");
  for (const name in views) {
    bar.appendChild(element("button", name)).addEventListener("click", () => show(views[name]));
  }
  L.DomEvent.disableClickPropagation(bar);
  return bar;
};
buttons.addTo(map);

let onScreen;
addEventListener("beforeprint", () => {
  onScreen ??= { centre: map.getCenter(), zoom: map.getZoom(), bounds: map.getBounds() };
  document.body.classList.add("printing");
  map.invalidateSize({ pan: false }).fitBounds(onScreen.bounds, { animate: false });
});
addEventListener("afterprint", () => {
  document.body.classList.remove("printing");
  map.invalidateSize({ pan: false }).setView(onScreen.centre, onScreen.zoom, { animate: false });
  onScreen = null;
});

if (routes.first >= 0) {
  const first = select(...routes.rows[routes.first]);
  views.Affected = first.extend(views.Affected);
}
show(views.Affected, false);
repaint();
map.on("moveend", repaint).on("click", (event) => choosePoint(fromMap(event.latlng)));
byId("map").addEventListener("keydown", ({ key, target }) => {
  if (key === "Enter" && target === byId("map")) choosePoint(fromMap(map.getCenter()));
});
byId("hour")?.addEventListener("input", () => (byId("all-week").checked = false));
for (const id of ["layers", "view", "speeds"]) byId(id)?.addEventListener("input", repaint);
byId("map").classList.add("ready");
