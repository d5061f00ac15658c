// Painting the layers on a canvas: there are too many marks to give each a Leaflet object.
// A view has the map's point at the canvas's corner (left, top), `zoom` pixels to a unit,
// and its `width` and `height` in pixels.

const BATCH = 64; // a canvas strokes many short paths much faster than one long one

function paint(pen, labelPen, data, layers, view) {
  const block = data.block * view.zoom;
  const road = Math.min(Math.max(0.3 * Math.sqrt(block), 0.6), 2.6);
  const toX = (x) => (x - view.left) * view.zoom;
  const toY = (y) => (y - view.top) * view.zoom;
  const frame = { pen, data, view, road, toX, toY };
  pen.lineCap = road > 1 ? "round" : "butt";
  pen.lineJoin = road > 1 ? "round" : "bevel";
  pen.fillStyle = getComputedStyle(document.body).getPropertyValue("--water");
  for (const outline of data.water) {
    pen.beginPath();
    for (const [x, y] of outline) pen.lineTo(toX(x), toY(y));
    pen.fill();
  }
  if (data.grid) {
    pen.fillStyle = data.grid.wall;
    pen.fillRect(toX(-0.5), toY(-0.5), ...data.size.map((last) => (last + 1) * view.zoom));
  }
  for (const layer of layers) {
    paintCells(frame, layer);
    for (const marks of layer.marks) if (marks.shape === "lines") paintLines(frame, marks);
    for (const marks of layer.marks) if (marks.x) paintDots(frame, marks);
  }
  Object.assign(labelPen, { font: "11px system-ui, sans-serif", textAlign: "center", lineWidth: 3 });
  Object.assign(labelPen, { strokeStyle: "#ffffffd9", fillStyle: "#3d444d", lineJoin: "round" });
  if (data.edges.names.length) paintNames({ ...frame, pen: labelPen });
  else if (block > 45 && data.nodes.ids) paintIds({ ...frame, pen: labelPen });
}

function paintCells({ pen, data, view, toX, toY }, layer) {
  const groups = layer.marks.filter((marks) => marks.shape === "cells");
  if (!groups.length) return;
  const shrink = data.grid.shrink;
  const [width, height] = data.size.map((last) => Math.ceil((last + 1) / shrink));
  if (!layer.picture) {
    const image = new ImageData(width, height);
    const pixels = new Uint32Array(image.data.buffer);
    for (const { colour, items } of groups) {
      const rgba = [1, 3, 5, 7].map((at) => parseInt(`${colour}ff`.slice(at, at + 2), 16));
      const [word] = new Uint32Array(Uint8Array.from(rgba).buffer);
      for (let i = 0; i < items.length; i++) pixels[items[i]] = word;
    }
    layer.picture = Object.assign(document.createElement("canvas"), { width, height });
    layer.picture.getContext("2d").putImageData(image, 0, 0);
  }
  const pixel = shrink * view.zoom;
  pen.imageSmoothingEnabled = pixel < 1.5;
  pen.drawImage(layer.picture, toX(-0.5), toY(-0.5), width * pixel, height * pixel);
}

function paintLines({ pen, data, view, road, toX, toY }, { items, colour, size }) {
  const { first, x, y } = data.edges;
  pen.strokeStyle = colour;
  pen.lineWidth = size * (size > 3 || data.grid ? Math.max(road, 1.3) : road);
  pen.beginPath();
  for (let i = 0, drawn = 0; i < items.length; i++) {
    const start = first[items[i]];
    const end = first[items[i] + 1];
    let outside = 15; // the sides of the view that every point so far lies beyond
    for (let at = start; at < end && outside; at++) {
      const px = toX(x[at]);
      const py = toY(y[at]);
      outside &= (px < 0) | ((px > view.width) << 1) | ((py < 0) << 2) | ((py > view.height) << 3);
    }
    if (outside) continue;
    pen.moveTo(toX(x[start]), toY(y[start]));
    for (let at = start + 1; at < end; at++) pen.lineTo(toX(x[at]), toY(y[at]));
    if (++drawn % BATCH === 0) {
      pen.stroke();
      pen.beginPath();
    }
  }
  pen.stroke();
}

function paintDots({ pen, view, road, toX, toY }, { shape, x, y, colour, size }) {
  const ring = shape === "rings";
  const spot = shape === "spots";
  const radius = size * (ring || spot ? Math.min(Math.max(road, 1), 1.7) : road);
  pen.fillStyle = ring ? "#fff" : colour;
  pen.strokeStyle = ring ? colour : "#1c2128";
  pen.lineWidth = ring ? radius / 2.5 : 0.7;
  for (let i = 0; i < x.length; i++) {
    const px = toX(x[i]);
    const py = toY(y[i]);
    if (px < 0 || py < 0 || px > view.width || py > view.height) continue;
    if (radius < 1.3) {
      pen.fillRect(px - radius, py - radius, 2 * radius, 2 * radius);
      continue;
    }
    pen.beginPath();
    pen.arc(px, py, radius, 0, 2 * Math.PI);
    pen.fill();
    if (ring || spot) pen.stroke();
  }
}
