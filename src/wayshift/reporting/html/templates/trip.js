// The chosen trip: its two routes on the map, and its figures in the panel.

const toGoal = Boolean(routes.origins);
const tripLayer = L.layerGroup();
const tripRows = [...document.querySelectorAll(`#${toGoal ? "origins" : "pairs"} tbody tr`)];
const views = { Detour: whole, Affected: data.focus ? boundsOf(data.focus) : whole, All: whole };
let ends = []; // the origin and, with no goal, the destination

function drawRoute(key, route) {
  const line = pointsOf(route).map(toMap);
  const plain = { interactive: false, smoothFactor: 0.3 };
  L.polyline(line, { ...plain, className: `casing ${key}` }).addTo(tripLayer);
  L.polyline(line, { ...plain, className: `route ${key}` })
    .on("add", ({ target }) => (target.getElement().dataset.nodes = JSON.stringify(route.nodes.map(idOf))))
    .addTo(tripLayer);
}

function describeRoute(key, route, other, none) {
  byId(`${key}-cost`).textContent = route ? amount(route.cost, data.unit) : none;
  const shared = new Set(other?.edges.flatMap(namesOf));
  const own = [...new Set(route?.edges.flatMap(namesOf))].filter((name) => !shared.has(name));
  const by = own.length ? `, by ${own.slice(0, 4).join(", ")}${own.length > 4 ? " …" : ""}` : "";
  const length = route && counted(route.nodes.length - 1, data.grid ? "move" : "edge");
  byId(`${key}-via`).textContent = route ? length + by : "";
}

function describeTrip(trip) {
  const noise = isNoise(trip);
  describeRoute("old", trip.old, noise ? trip.old : trip.new, trip.loss === "" ? "" : "no route");
  describeRoute("new", trip.new, noise ? trip.new : trip.old, trip.loss);
  byId("verdict").textContent = verdictOn(trip);
  byId("difference").textContent = "";
  if (!trip.old || !trip.new) return;
  const extra = extraOf(trip);
  const share = trip.old.cost ? ` (${signedPercent(extra / Math.abs(trip.old.cost))})` : "";
  byId("difference").textContent = extra ? amount(extra, data.unit, true) + share : "The same cost";
}

// Show the trip between these ends, either of which may be missing. Returns the bounds that hold it.
function select(origin, destination) {
  ends = [origin, destination];
  tripLayer.clearLayers();
  const complete = origin !== undefined && (toGoal || destination !== undefined);
  const trip = !complete ? { loss: "" } : toGoal ? compareToGoal(origin) : comparePair(...ends);
  const drawn = ["old", "new"].filter((key) => trip[key] && !(key === "old" && isNoise(trip)));
  for (const key of drawn) drawRoute(key, trip[key]);
  const title = [];
  if (origin !== undefined) {
    pin(pointOf(origin), "origin", "", `Origin ${idOf(origin)}`).addTo(tripLayer);
    title.push(`From ${placeName(origin)}`);
  }
  if (destination !== undefined) {
    pin(pointOf(destination), "goal new", "★", `Destination ${idOf(destination)}`).addTo(tripLayer);
    title.push(`${title.length ? "to" : "To"} ${placeName(destination)}`);
  }
  byId("origin").textContent = title.join(" ") + (complete ? "" : ". Now choose the other end.");
  describeTrip(trip);
  const given = ends.filter((node) => node !== undefined);
  tripRows.forEach((row, at) => row.classList.toggle("chosen", `${routes.rows[at]}` === `${given}`));
  const [old, now] = [drawn[0], drawn.at(-1)].map((key) => new Set(trip[key]?.nodes));
  const apart = [...old, ...now].filter((node) => old.has(node) !== now.has(node));
  const bounds = boundsOf([...given.map(pointOf), ...drawn.flatMap((key) => pointsOf(trip[key]))]);
  views.Detour = apart.length ? boundsOf(apart.map(pointOf)).pad(0.2) : bounds;
  return bounds;
}

// `end` is 0 for the origin or 1 for the destination. Without it, the two take turns.
function chooseEnd(node, end) {
  if (toGoal) return select(node);
  if (routes.listedOnly) return select(...routes.rows.find((row) => row.includes(node)));
  if (end === 0) return select(node, ends[1]);
  if (end === 1) return select(ends[0], node);
  if (ends[0] === undefined) return select(node, ends[1]);
  return ends[1] === undefined ? select(ends[0], node) : select(node);
}
