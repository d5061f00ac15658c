// The names of streets, or the ids of nodes, on a canvas of their own above the routes.

function label(pen, text, x, y) {
  pen.strokeText(text, x, y);
  pen.fillText(text, x, y);
}

// Where streets have no names, nodes show their ids: at most one to each patch of the view.
function paintIds({ pen, data, view, toX, toY }) {
  const taken = new Set();
  data.nodes.ids.forEach((id, node) => {
    const px = toX(data.nodes.x[node]);
    const py = toY(data.nodes.y[node]);
    if (px < 0 || py < 0 || px > view.width || py > view.height) return;
    const patch = `${Math.floor(px / 60)} ${Math.floor(py / 30)}`;
    if (!taken.has(patch)) label(pen, id.slice(0, 24), px, py - 8);
    taken.add(patch);
  });
}

// Each street is named once, on its longest straight stretch in view, if there is room.
function paintNames({ pen, data, view, toX, toY }) {
  const { first, x, y, firstName, name, names } = data.edges;
  const streets = new Map();
  for (let edge = 0; edge < first.length - 1; edge++) {
    if (firstName[edge + 1] - firstName[edge] !== 1) continue; // no name, or no telling which is where
    const code = name[firstName[edge]];
    for (let from = first[edge], to = from + 1; to < first[edge + 1]; to++) {
      const [dx, dy] = [x[to] - x[from], y[to] - y[from]];
      const length = Math.hypot(dx, dy) * view.zoom;
      if (length < 28) continue;
      const px = toX(x[from] + dx / 2);
      const py = toY(y[from] + dy / 2);
      const inside = Math.abs(px / view.width - 0.5) < 0.33 && Math.abs(py / view.height - 0.5) < 0.35;
      if (inside && length > (streets.get(code)?.length ?? 0)) {
        streets.set(code, { length, px, py, angle: Math.atan(dy / dx) });
      }
      from = to;
    }
  }
  const placed = [];
  for (const [code, spot] of [...streets].sort((a, b) => b[1].length - a[1].length)) {
    const reach = pen.measureText(names[code]).width / 2 + 8;
    const clash = (other) => Math.hypot(other.px - spot.px, other.py - spot.py) < other.reach + reach + 30;
    if (reach > 1.5 * spot.length || placed.some(clash)) continue;
    placed.push({ ...spot, reach });
    pen.save();
    pen.translate(spot.px, spot.py);
    pen.rotate(spot.angle);
    label(pen, names[code], 0, -12);
    pen.restore();
  }
}
