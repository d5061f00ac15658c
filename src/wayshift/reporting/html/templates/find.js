// Finding a place by its id, its coordinates, its street, or two streets that meet there.
// A place has a `node`, a `point` and, for a street, its `edges` and a central `edge`.
// Text tells why there is none.

const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replace(/\s+/g, " ").trim();
const foldedNames = edges.names.map(folded);
const NUMBER = String.raw`([-+]?(?:\d+\.?\d*|\.\d+))`;
const POINT = new RegExp(String.raw`^[(\[]? *${NUMBER} *m? *[, ] *${NUMBER} *m? *[)\]]?$`);

// The names that hold this text: the whole name first, then those that begin with it.
function matchingStreets(text) {
  const wanted = folded(text);
  const rank = (code) => (foldedNames[code] === wanted ? 0 : foldedNames[code].startsWith(wanted) ? 1 : 2);
  const codes = [...foldedNames.keys()].filter((code) => wanted && foldedNames[code].includes(wanted));
  return codes.sort((a, b) => rank(a) - rank(b));
}

function edgesOfStreet(text) {
  const name = foldedNames[matchingStreets(text)[0]];
  const found = [];
  for (let edge = 0; name !== undefined && edge < edges.tail.length; edge++) {
    for (let at = edges.firstName[edge]; at < edges.firstName[edge + 1]; at++) {
      if (foldedNames[edges.name[at]] === name) found.push(edge);
    }
  }
  return found;
}

const nodesOf = (street) => new Set(street.flatMap((edge) => [edges.tail[edge], edges.head[edge]]));
const placeAt = (point) => ({ point, node: nearestNode(point) });

function findPoint(text, [, first, second]) {
  const cell = data.grid && !/[.m]/.test(text);
  if (!cell && !data.frame) return "This network has no coordinates.";
  const point = cell ? [+first, +second] : data.frame.map(([a, b, c]) => a * first + b * second + c);
  const margin = data.grid ? 0.5 : Math.max(0.05 * Math.max(...data.size), data.block);
  const inside = point.every((along, axis) => along >= -margin && along <= data.size[axis] + margin);
  return inside ? placeAt(point) : `${text} is off this map.`;
}

function findStreet(text) {
  const street = edgesOfStreet(text);
  if (street.length) {
    const own = nodesOf(street);
    const middle = fromMap(boundsOf([...own].map(pointOf)).getCenter());
    const central = nearestNode(middle, (node) => own.has(node));
    const edge = street.find((each) => edges.tail[each] === central || edges.head[each] === central);
    return { ...placeAt(pointOf(central)), edge, edges: street };
  }
  const [one, other] = text.split(/ *& *| and /).map(edgesOfStreet).map(nodesOf);
  if (!one.size || !other?.size) return `Nothing on this map is called “${text}”.`;
  const node = [...one].find((each) => other.has(each));
  return node === undefined ? "Those streets do not meet." : placeAt(pointOf(node));
}

function findPlace(text) {
  const node = nodes.ids?.indexOf(text) ?? -1;
  if (node >= 0) return nodes.origin[node] ? { node, point: pointOf(node) } : placeAt(pointOf(node));
  const numbers = POINT.exec(text);
  return numbers ? findPoint(text, numbers) : findStreet(text);
}
