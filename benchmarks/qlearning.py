"""Steps a second of tabular Q-learning: beside mdplib (C++) and JAX, and method by method.

Every move costs 1, the discount is 0.95, the learning rate 0.5, and one move in ten is random.
Our time is the whole of `learn`, `adapt` or `compare`, with its statistics and gaps. `learn` leaves
the cost model's fit until a cost is asked for, so that is timed as well.
The peers' is their learning loop alone, after their tables are built and their code compiled.
"""

import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from harness import print_table, run_parts, seconds, walled_grid
from joblib import Parallel, delayed

import wayshift as ws

DISCOUNT, RATE, EPSILON = 0.95, 0.5, 0.1
METHOD = ws.Init(discount=DISCOUNT, learning_rate=RATE, epsilon=EPSILON)
RESTARTS = 16  # cells that the peers' goal leads back to: mdplib has no episodes
PRIZE = 20.0  # at their goal, which must outweigh starting again
STRETCH = 100_000
SEEDS, STUDY_STEPS = 32, 10_000_000


def peer_tables(width, height):
    """By cell and move: the next cell. Then the goal, and the cells to restart in."""
    network, goal = walled_grid(width, height)
    restarts = np.linspace(0, len(network.nodes) - 2, RESTARTS).astype(int)
    return network.layout.target.reshape(-1, 4).astype(np.int32), network.node(goal), restarts


def mdplib_problem(width, height):
    import mdp

    arrived, goal, restarts = peer_tables(width, height)
    rows = ["state,action,next,probability,reward"]
    for (state, action), after in np.ndenumerate(arrived):
        ends = [(r, 1 / RESTARTS, PRIZE) for r in restarts] if state == goal else [(after, 1, -1)]
        rows += [",".join(map(str, (state, action, *end))) for end in ends]
    with tempfile.TemporaryDirectory() as folder:
        (table := Path(folder, "moves.csv")).write_text("\n".join(rows) + "\n")
        return mdp.MDP(list(range(len(arrived))), list(range(4)), None, None, False, str(table))


def mdplib_run(problem, steps, seed=0):
    # Its epsilon falls evenly from 1 to this value, which makes EPSILON of all moves random.
    problem.QLearning(DISCOUNT, 1 - 0.5 / EPSILON, RATE, 0, None, steps, False, seed)


def mdplib_runs(seeds):
    problem = mdplib_problem(24, 21)
    for seed in seeds:
        mdplib_run(problem, STUDY_STEPS, seed)


def jax_runs(width, height, steps, seeds):
    """A compiled function that learns with `lax.scan`, over several seeds with `vmap`."""
    import jax
    from jax import numpy as jnp

    arrived, goal, restarts = map(jnp.asarray, peer_tables(width, height))

    def step(carry, draws):
        (q, state), (explores, random, restart) = carry, draws
        action = jnp.where(explores, random, q[state].argmax())
        after = jnp.where(state == goal, restart, arrived[state, action])
        target = jnp.where(state == goal, PRIZE, -1.0) + DISCOUNT * q[after].max()
        return (q.at[state, action].add(RATE * (target - q[state, action])), after), None

    def stretch(carry, key):
        """Drawing many steps' random numbers at once is faster than drawing them one by one."""
        chance, bits = jax.random.uniform(key, (2, STRETCH))
        random = (bits * 4 * RESTARTS).astype(int)
        return jax.lax.scan(step, carry, (chance < EPSILON, random % 4, restarts[random // 4]))

    def learn(key):
        start = jnp.zeros(arrived.shape), jnp.int32(0)
        return jax.lax.scan(stretch, start, jax.random.split(key, steps // STRETCH))[0][0]

    keys = jax.random.split(jax.random.key(0), seeds)
    work, keys = (jax.vmap(learn), keys) if seeds > 1 else (learn, keys[0])
    compiled = jax.jit(work).lower(keys).compile()
    return lambda: compiled(keys).block_until_ready()


def compared(name, ours, mdplib, jax):
    rates = (f"{rate / 1e6:.1f}" for rate in (ours, mdplib, jax))
    return name, *rates, f"{ours / max(mdplib, jax):.1f}x"


HEADER = "Million steps a second", "wayshift", "mdplib", "JAX", "Ratio to the better"


def single_row(width, height, steps):
    """The contestants take turns, so that a busy spell of the machine slows all of them."""
    network, goal = walled_grid(width, height)
    world, routers = ws.Simulator(network), []
    ws.learn(world, goal, METHOD, steps=100).edge_costs()
    works = (
        lambda: routers.append(ws.learn(world, goal, METHOD, steps)),
        lambda: routers.pop().edge_costs(),
        partial(mdplib_run, mdplib_problem(width, height), steps),
        jax_runs(width, height, steps, 1),
    )
    ours, fit, *peers = np.min([[seconds(work, 1) for work in works] for _ in range(3)], axis=0)
    name = f"{width}x{height}, {steps // 10**6}M steps"
    row = compared(name, *(steps / each for each in (ours, *peers)))
    return *row, f"{min(peers) / (ours + fit):.1f}x"


def single(data):
    sizes = (24, 21, 20_000_000), (512, 512, 60_000_000)
    print_table((*HEADER, "With the cost model's fit"), (single_row(*size) for size in sizes))


def study(data):
    """By the wall clock, on two worker processes that are already running."""
    network, goal = walled_grid(24, 21)
    maps, timed = (
        [{"source": network, "goal": goal}],
        partial(seconds, clock=time.monotonic),
    )
    compare = partial(ws.compare, maps=maps, methods=[METHOD], workers=2, seeds=SEEDS)
    compare(steps=10_000)
    ours = SEEDS * STUDY_STEPS / timed(partial(compare, steps=STUDY_STEPS), 2)
    halves = [delayed(mdplib_runs)(range(half, SEEDS, 2)) for half in (0, 1)]
    with Parallel(2) as pool:
        pool(delayed(mdplib_runs)([]) for _ in range(8))
        mdplib = SEEDS * STUDY_STEPS / timed(partial(pool, halves), 1)
    jax = SEEDS * 200_000 / timed(jax_runs(24, 21, 200_000, SEEDS), 2)
    name = f"24x21, {SEEDS} seeds of {STUDY_STEPS // 10**6}M steps, 2 cores"
    print_table(HEADER, [compared(name, ours, mdplib, jax)])


RIVALS = "error", "w-copy", "w-copy-two-way", "pi-reuse", "value-reuse", "prq"


def methods_row(width, height, steps, noise):
    """Adapting to three closed cells on the longest route, each method at its defaults."""
    network, goal = walled_grid(width, height)
    world = ws.Simulator(network, noise=noise)
    old = ws.solve(world, goal)
    route = old.route(network.nodes[0]).nodes
    world = world.apply(ws.Change(close_nodes=route[len(route) // 2 :: len(route) // 8][:3]))
    rates = []
    for name in ("init", *RIVALS):
        ws.adapt(ws.solve(SMALL, (0, 0)), ws.Simulator(SMALL), name, steps=100)
        rates.append(steps / seconds(partial(ws.adapt, old, world, name, steps), 1 + (width < 500)))
    shares = (f"{rate / rates[0]:.2f}" for rate in rates[1:])
    return f"{width}x{height}", noise, f"{rates[0] / 1e6:.0f}", *shares


SMALL = ws.Network.from_grid(np.ones((2, 2), bool))


def methods(data):
    sizes = (24, 21, 10_000_000), (128, 128, 10_000_000), (512, 512, 30_000_000)
    header = "Share of init's rate", "Noise", "init (M steps/s)", *RIVALS
    print_table(header, (methods_row(*size, noise) for size in sizes for noise in (0, 0.3)))


if __name__ == "__main__":
    run_parts(__doc__, single=single, study=study, methods=methods)
