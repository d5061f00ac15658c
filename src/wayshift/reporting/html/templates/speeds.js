// The view of learnt speeds. Its items are the page's edges, or the pixels of a grid.

const { speeds } = data;
const DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
let probed; // the point, and its edge, whose speed the panel gives

// A function from an item to its speed, or NaN, for the router and the time that are chosen.
function chosenSpeeds() {
  const { mean, row, profile, days } = speeds.sides[document.querySelector("#side :checked").value];
  const [hour, timed] = [byId("hour").valueAsNumber, !byId("all-week").checked];
  const [slot, width] = [speeds.slots[hour], speeds.slots.at(-1) + 1];
  return (item) => {
    const slower = timed ? profile[row[item] * width + slot] + days[hour] : 0;
    return mean[item] === speeds.none ? NaN : Math.exp((mean[item] - slower) / speeds.steps);
  };
}

function speedText(speed) {
  if (Number.isNaN(speed)) return "no speed";
  return amount(Number(speed.toPrecision(speed < 100 ? 2 : 3)), speeds.unit).replace(" %", "%");
}

// The layer to paint, with the slowest on top. It also brings the panel up to date.
function speedLayer() {
  const speedOf = chosenSpeeds();
  const count = speeds.sides.new.mean.length;
  const [groups, sample] = [speeds.colours.map(() => []), []];
  for (let item = 0; item < count; item++) {
    const speed = speedOf(item);
    if (Number.isNaN(speed)) continue;
    let band = 0;
    while (speed >= speeds.bounds[band]) band++;
    groups[band].push(data.grid ? speeds.pixels[item] : item);
    if (item % Math.ceil(count / 20000) === 0) sample.push(speed);
  }
  describeTime(Float64Array.from(sample).sort()[sample.length >> 1] ?? NaN);
  describeRoad(speedOf);
  const shape = data.grid ? "cells" : "lines";
  return { marks: groups.map((items, at) => ({ shape, items, colour: speeds.colours[at], size: 1.9 })).reverse() };
}

function describeTime(median) {
  const hour = byId("hour").valueAsNumber;
  const moment = `${DAYS[Math.floor(hour / 24)]} ${String(hour % 24).padStart(2, "0")}:00`;
  byId("hour").setAttribute("aria-valuetext", moment);
  byId("when").textContent = `${byId("all-week").checked ? "All week" : moment}: median ${speedText(median)}`;
}

function describeRoad(speedOf) {
  const say = (title, lines) => {
    byId("road").textContent = title;
    byId("road-speeds").textContent = lines.join("\n");
  };
  if (!probed) return say("", [`Click a ${data.grid ? "cell" : "road"} for its speed.`]);
  if (data.grid) {
    const [x, y] = probed.point.map((along) => Math.floor(Math.round(along) / data.grid.shrink));
    const width = Math.ceil((data.size[0] + 1) / data.grid.shrink);
    const item = x >= 0 && x < width ? speeds.pixels.indexOf(y * width + x) : -1;
    return say(`Cell ${probed.point.map(Math.round)}`, [speedText(item < 0 ? NaN : speedOf(item))]);
  }
  const { tail, head } = edges;
  const back = tail.findIndex((from, edge) => from === head[probed.edge] && head[edge] === tail[probed.edge]);
  const both = [...new Set([probed.edge, back])].filter((edge) => edge >= 0);
  const line = (edge) => `${speedText(speedOf(edge))} from node ${idOf(tail[edge])} to ${idOf(head[edge])}`;
  say(namesOf(probed.edge).join(", ") || "Road", both.map(line));
}

function nearestEdge([x, y]) {
  let [found, least] = [0, Infinity];
  const [point, corner] = [L.point(x, y), (at) => L.point(edges.x[at], edges.y[at])];
  for (let edge = 0; edge < edges.tail.length; edge++) {
    for (let at = edges.first[edge] + 1; at < edges.first[edge + 1]; at++) {
      const away = L.LineUtil.pointToSegmentDistance(point, corner(at - 1), corner(at));
      if (away < least) [found, least] = [edge, away];
    }
  }
  return found;
}
