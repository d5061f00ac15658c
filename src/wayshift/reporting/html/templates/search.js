// Dijkstra's search for a router with no goal. It labels edges, so that it can obey turn bans.

class Heap {
  items = [];

  push(item) {
    let at = this.items.length;
    for (let above; at && this.items[(above = (at - 1) >> 1)].cost > item.cost; at = above) {
      this.items[at] = this.items[above];
    }
    this.items[at] = item;
  }

  pop() {
    const { items } = this;
    const [top, last] = [items[0], items.pop()];
    if (!items.length) return top;
    let at = 0;
    for (let below = 1; below < items.length; at = below, below = 2 * at + 1) {
      if (items[below + 1]?.cost < items[below].cost) below++;
      if (items[below].cost >= last.cost) break;
      items[at] = items[below];
    }
    items[at] = last;
    return top;
  }
}

// The edges that leave a node are a linked list: `first` by node, and `next` by edge.
let leaving;
function linkEdges() {
  const first = new Int32Array(nodes.x.length).fill(-1);
  const next = edges.tail.map((tail, edge) => {
    const other = first[tail];
    first[tail] = edge;
    return other;
  });
  return { first, next };
}

function shortest(graph, origin, destination) {
  if (graph.closed.includes(origin)) return null;
  leaving ??= linkEdges();
  const turn = (from, to) => from * edges.tail.length + to;
  const [zones, banned] = [new Set(graph.zones), new Set()];
  for (let at = 0; at < graph.banned.length; at += 2) banned.add(turn(graph.banned[at], graph.banned[at + 1]));
  const reached = new Uint8Array(edges.tail.length);
  const heap = new Heap();
  for (let step = { cost: 0, node: origin, edge: -1 }; step; step = heap.pop()) {
    if (step.node === destination) return unwound(step);
    if (step.edge >= 0 && zones.has(step.node)) continue;
    for (let edge = leaving.first[step.node]; edge >= 0; edge = leaving.next[edge]) {
      if (reached[edge] || graph.cost[edge] === Infinity || banned.has(turn(step.edge, edge))) continue;
      reached[edge] = 1; // steps come in order of cost, so no later one reaches it for less
      heap.push({ cost: step.cost + graph.cost[edge], node: edges.head[edge], edge, from: step });
    }
  }
  return null;
}

function unwound(last) {
  const steps = [];
  for (let step = last; step; step = step.from) steps.push(step);
  steps.reverse();
  return {
    nodes: steps.map((step) => step.node),
    edges: steps.slice(1).map((step) => step.edge),
    cost: last.cost,
  };
}
