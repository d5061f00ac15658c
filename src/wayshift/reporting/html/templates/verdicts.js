// A comparison has the routes `old` and `new`, whether the trip is `affected`, whether its route
// `changed`, and the word for its `loss` if it has no new route.

function compareToGoal(origin) {
  const { affected, changed, unlearnt } = routes.origins;
  return {
    old: follow(routes.old, origin),
    new: follow(routes.new, origin),
    affected: affected[origin],
    changed: changed[origin],
    loss: nodes.closed[origin] ? "closed" : unlearnt[origin] ? "not learnt" : "cut off",
  };
}

const along = (route, values) => route.edges.reduce((sum, edge) => sum + values[edge], 0);

// Any pair can be clicked, so this applies the rules of effects.py and route_changes.py itself.
function comparePair(origin, destination) {
  const old = shortest(routes.old, origin, destination);
  const now = shortest(routes.new, origin, destination);
  if (!old || !now) return { old, new: now, loss: "cut off" };
  const kept = along(old, routes.new.cost);
  const apart = Math.abs(kept - now.cost);
  const differs = apart > 1e-9 * now.cost;
  const extra = Math.abs(now.cost - old.cost);
  const moved = extra > 1e-9 * now.cost;
  let affected = extra > (routes.exact ? 1e-9 : routes.noticeable) * now.cost;
  affected ||= differs && (moved || kept === Infinity);
  let changed = differs;
  if (!routes.exact) {
    const variance = along(now, routes.new.variance);
    const meetsChange = along(old, routes.altered) + along(now, routes.altered) > 0;
    if (meetsChange) affected ||= moved;
    else affected &&= extra > 3 * Math.sqrt(along(old, routes.old.variance) + variance);
    const clear = apart > Math.max(routes.noticeable * now.cost, Math.sqrt(variance));
    if (routes.resampled) changed = kept === Infinity || (affected && clear);
  }
  // Where the old route ties with the best, it is the new one too.
  return { old, new: differs ? now : { ...old, cost: now.cost }, affected, changed };
}

// Whether the two routes differ only because noise tipped the balance between them.
const isNoise = (trip) =>
  routes.resampled && trip.old && trip.new && !trip.changed && !areSame(trip.old, trip.new);

function verdictOn(trip) {
  if (!trip.old || !trip.new) return "";
  const slight = !trip.affected && extraOf(trip) ? " The difference is too small to count as affected." : "";
  if (trip.changed) return `On a new route.${slight}`;
  if (areSame(trip.old, trip.new)) return `The same route.${slight}`;
  if (isNoise(trip)) return `The old route is as good, within sampling error, so it is not drawn.${slight}`;
  return `The old route is as good as the new.${slight}`;
}

function extraOf(trip) {
  const extra = trip.new.cost - trip.old.cost;
  return Math.abs(extra) > 1e-9 * Math.abs(trip.new.cost) ? extra : 0;
}
