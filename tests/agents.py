"""Methods as a user would write them."""

import os


class QLearner:
    def __init__(self, problem, rate=1.0):
        self.problem, self.rate = problem, rate
        self.q = [problem.old_values(state) for state in range(problem.state_count)]

    def policy(self, state):
        return max(self.q[state], key=self.q[state].get)

    def act(self, state):
        actions, rng = self.problem.actions(state), self.problem.rng
        return actions[rng.integers(len(actions))] if rng.random() < 0.2 else self.policy(state)

    def observe(self, state, action, reward, next_state, terminated):
        ahead = 0 if terminated else self.problem.discount * max(self.q[next_state].values())
        self.q[state][action] += self.rate * (reward + ahead - self.q[state][action])


class Unlucky(QLearner):
    """Fails on about half the seeds, by raising or by taking its process with it."""

    def __init__(self, problem, crash=False):
        super().__init__(problem)
        if problem.rng.random() < 0.5:
            if crash:
                os._exit(3)
            raise ZeroDivisionError("bad luck")
