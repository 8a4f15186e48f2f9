"""What docs/examples/mesh.c computes, in plain Python."""

import math

CIRCLES, SPOKES, STEPS = 40, 150, 300
NODES = CIRCLES * SPOKES


def edges():
    for circle in range(CIRCLES):
        for spoke in range(SPOKES):
            here, beside = circle * SPOKES + spoke, circle * SPOKES + (spoke + 1) % SPOKES
            yield here, beside
            if circle + 1 < CIRCLES:
                yield here, here + SPOKES
                yield (here, beside + SPOKES) if here**2 % 7 < 2 else (beside, here + SPOKES)


def lines():
    links = [(a, b, 0.1 + 0.05 * math.sin(n)) for n, (a, b) in enumerate(edges())]
    u = [1 + n / NODES if n % SPOKES < SPOKES // 10 else 0 for n in range(NODES)]
    for step in range(1, STEPS + 1):
        old = u[:]
        for a, b, weight in links:
            moved = weight * (old[a] - old[b])
            u[a] -= moved
            u[b] += moved
        if step % 100 == 0:
            yield f"step {step}: heat {sum(u):.6f}, hottest {max(u):.6f}"


def ghosts(ranks):
    """How many nodes the ranks' edges touch that are another rank's, with both in even blocks."""
    pairs = list(edges())
    touched = {(n * ranks // len(pairs), node) for n, pair in enumerate(pairs) for node in pair}
    return sum(rank != node * ranks // NODES for rank, node in touched)
