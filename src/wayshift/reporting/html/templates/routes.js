// A route has its `nodes`, its `edges` (none on a grid with a goal) and its `cost`.

const { routes } = data;

// The route that a policy takes from a node, or null if it does not reach its goal.
function follow(policy, origin) {
  if (policy.start[origin] < 0 || !Number.isFinite(policy.cost[origin])) return null;
  const states = [policy.start[origin]];
  for (let state = states[0]; policy.next[state] !== state; states.push(state)) {
    if (states.length > policy.next.length) return null;
    state = policy.next[state];
  }
  if (policy.goal >= 0 && policy.node[states.at(-1)] !== policy.goal) return null;
  return {
    nodes: states.map((state) => policy.node[state]),
    edges: states.map((state) => policy.edge[state]).filter((edge) => edge >= 0),
    cost: policy.cost[origin],
  };
}

const pointsOf = (route) =>
  route.edges.length && !data.grid ? route.edges.flatMap(lineOf) : route.nodes.map(pointOf);

const areSame = (a, b) => `${a.nodes} ${data.grid || a.edges}` === `${b.nodes} ${data.grid || b.edges}`;
