"""Check a study of one Gymnasium change against rollouts that share no code with its own.

Each run is made again through `learn` and `adapt`, and its policy is played on a fresh environment.
"""

import argparse
import tomllib
from pathlib import Path

import gymnasium
import numpy as np

import wayshift as ws


def mean_return(router, world, env, episodes):
    policy, total = router.policy(), 0.0
    for seed in range(episodes):
        (observation, _), done = env.reset(seed=seed), False
        while not done:
            observation, reward, *ends, _ = env.step(policy.get(world.state_of(observation), 0))
            total, done = total + reward, any(ends)
    return total / episodes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path)
    parser.add_argument("--episodes", type=int, default=3)
    args = parser.parse_args()
    result, study = ws.compare(args.study, workers=1), tomllib.loads(args.study.read_text())
    print(result)
    source, options = study["maps"]["source"], study["changes"]["options"]
    env, returns = gymnasium.make(source.removeprefix("gym:"), **options), {}
    for seed in range(study["seeds"]):
        old = ws.learn(ws.gym_world(source), seed=2**32 + seed, **study["before"])
        for name in result.methods:
            world = ws.gym_world(source, **options)
            new = old if name == "nothing" else ws.adapt(old, world, name, study["steps"], seed)
            returns.setdefault(name, []).append(mean_return(new, world, env, args.episodes))
    print("\n| method | the study | independent |\n|---|---|---|")
    for name, found in returns.items():
        claimed = result.runs.filter(method=name)["test_return"].mean()
        print(f"| {name} | {claimed:.3f} | {np.mean(found):.3f} |")


if __name__ == "__main__":
    main()
