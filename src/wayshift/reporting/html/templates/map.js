// The map: Leaflet pans and zooms it, and holds the pins and the routes.
// Users' names reach the page through textContent and the canvas only.

const byId = (id) => document.getElementById(id);
const data = await unpack(JSON.parse(byId("page-data").textContent));
const { nodes, edges } = data;
const UNIT = 256 / Math.max(...data.size, 1); // so that the whole map is 256 pixels at zoom 0
const toMap = ([x, y]) => L.latLng(-y * UNIT, x * UNIT);
const fromMap = ({ lat, lng }) => [lng / UNIT, -lat / UNIT];
const pointOf = (node) => [nodes.x[node], nodes.y[node]];
const idOf = (node) => (nodes.ids ? nodes.ids[node] : pointOf(node).join(","));
const boundsOf = (points) => L.latLngBounds(points.map(toMap));
const zoomFor = (pixels) => Math.log2(pixels / (data.block * UNIT)); // a block is that long

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

const metres = (a, b) => (L.CRS.Simple.distance(a, b) / UNIT) * data.metres;
const map = L.map("map", {
  crs: L.extend({}, L.CRS.Simple, { distance: metres }),
  zoomSnap: 0,
  wheelPxPerZoomLevel: 40,
  minZoom: -1,
  maxZoom: Math.max(zoomFor(data.grid ? 80 : 1500), 3),
});
const whole = boundsOf([[-0.5, -0.5], data.size.map((last) => last + 0.5)]);
map.fitBounds(whole, { animate: false });
map.attributionControl.setPrefix("Leaflet");
if (byId("credit")) map.attributionControl.addAttribution(byId("credit").innerHTML);
if (data.metres) L.control.scale({ imperial: false }).addTo(map);

// One canvas lies under the routes, and one for the names over them.
const sheets = ["tilePane", "shadowPane"].map((pane) =>
  L.svgOverlay(document.createElement("canvas"), whole, { pane }).addTo(map),
);

function paintMap(layers) {
  const bounds = map.getBounds().pad(0.15);
  const zoom = UNIT * 2 ** map.getZoom();
  const view = { left: bounds.getWest() / UNIT, top: -bounds.getNorth() / UNIT, zoom };
  view.width = (bounds.getEast() / UNIT - view.left) * zoom;
  view.height = (-bounds.getSouth() / UNIT - view.top) * zoom;
  const sharpness = Math.min(devicePixelRatio, 2);
  const pens = sheets.map((sheet) => {
    const canvas = sheet.setBounds(bounds).getElement();
    Object.assign(canvas, { width: view.width * sharpness, height: view.height * sharpness });
    const pen = canvas.getContext("2d");
    pen.scale(sharpness, sharpness);
    return pen;
  });
  paint(...pens, data, layers, view);
}

const calm = matchMedia("(prefers-reduced-motion: reduce)").matches;

function show(bounds, animate = !calm) {
  const maxZoom = Math.max(zoomFor(data.grid ? 24 : 90), map.getBoundsZoom(whole));
  map.fitBounds(bounds, { padding: [28, Math.min(56, map.getSize().y / 8)], maxZoom, animate });
}

function pin(point, kind, sign, text) {
  const icon = L.divIcon({ className: `pin ${kind}`, html: element("b", sign), iconSize: [22, 22] });
  return L.marker(toMap(point), { icon, keyboard: false }).bindTooltip(element("span", text), { direction: "top" });
}

function nearestNode([x, y], allowed = (node) => nodes.origin[node]) {
  let [found, least] = [-1, Infinity];
  for (let node = 0; node < nodes.x.length; node++) {
    const away = (nodes.x[node] - x) ** 2 + (nodes.y[node] - y) ** 2;
    if (away < least && allowed(node)) [found, least] = [node, away];
  }
  return found;
}

function lineOf(edge) {
  const points = [];
  for (let at = edges.first[edge]; at < edges.first[edge + 1]; at++) {
    points.push([edges.x[at], edges.y[at]]);
  }
  return points;
}

const sought = L.polyline([], { interactive: false, className: "sought" }).addTo(map);

function highlight(road) {
  sought.setLatLngs(road.map((edge) => lineOf(edge).map(toMap)));
  byId("sought").hidden = !road.length;
}

const namesOf = (edge) =>
  [...edges.name.subarray(edges.firstName[edge], edges.firstName[edge + 1])].map((code) => edges.names[code]);

// Such as "node 7, High Street & Low Road".
function placeName(node) {
  const streets = new Set();
  for (let edge = 0; edges.names.length && edge < edges.tail.length; edge++) {
    if (edges.tail[edge] === node) streets.add(namesOf(edge)[0]);
    if (edges.head[edge] === node) streets.add(namesOf(edge).at(-1));
  }
  const named = [...streets].filter(Boolean).slice(0, 2).join(" & ");
  return `${data.grid ? "cell" : "node"} ${idOf(node)}${named && `, ${named}`}`;
}
