"""A plain second implementation of the game and of Q-learning. It imports nothing from the product."""

from collections import defaultdict

import pandas as pd

STEP = {"up": (0, 1), "down": (0, -1), "left": (-1, 0), "right": (1, 0), "stay": (0, 0)}
VIEW = ["prey_dx", "prey_dy", "partner_dx", "partner_dy"]


def go(cell, action, size):
    return (cell[0] + STEP[action][0]) % size, (cell[1] + STEP[action][1]) % size


def moved(cells, who, action, size):
    target = go(cells[who], action, size)
    return cells if target in cells else (*cells[:who], target, *cells[who + 1 :])


def sides(cells, size):
    """The sides of the prey on which a hunter stands."""
    return {side for side in ("up", "down", "left", "right") if go(cells[2], side, size) in cells[:2]}


def ending(cells, mover, rules):
    taken = sides(cells, rules.size)
    if len(taken) < 2 or (mover == 2 and rules.judge == "hunters"):
        return None
    opposite = taken in ({"up", "down"}, {"left", "right"})
    return "success" if opposite == (rules.success == "pincer") else "failure"


def prey_moves(cells, rules):
    taken = sides(cells, rules.size)
    if not taken:
        return list(STEP)
    if rules.flee == "any":
        return [side for side in ("up", "down", "left", "right") if side not in taken]
    return [{"up": "down", "down": "up", "left": "right", "right": "left"}[taken.pop()]]


def view(cells, who, rules):
    reach, seen = range(-(rules.view // 2), rules.view // 2 + 1), []
    for other in (cells[2], cells[1 - who]):
        x, y = cells[who]
        found = [(i, j) for i in reach for j in reach if ((x + i) % rules.size, (y + j) % rules.size) == other]
        seen += found[0] if found else (None, None)
    return tuple(seen)


def exact(rules, probabilities, cells, turn=0):
    """Success, failure, timeout and steps. `probabilities(who, view)` gives five numbers."""
    mass, ended, rounds = {cells: 1.0}, defaultdict(float), 0.0
    for round_ in range(1, rules.max_rounds + 1):
        for who in range(turn if round_ == 1 else 0, 3):
            after = defaultdict(float)
            for board, weight in mass.items():
                if who == 2:
                    options = prey_moves(board, rules)
                    chances = dict.fromkeys(options, 1 / len(options))
                else:
                    chances = dict(zip(STEP, probabilities(who, view(board, who, rules)), strict=True))
                for action, chance in chances.items():
                    next_board = moved(board, who, action, rules.size)
                    if outcome := ending(next_board, who, rules):
                        ended[outcome] += weight * chance
                        rounds += weight * chance * round_ * (outcome == "success")
                    else:
                        after[next_board] += weight * chance
            mass = after
    return ended["success"], ended["failure"], sum(mass.values()), rounds / ended["success"]


def rows_of(frame):
    return [{name: None if pd.isna(cell) else cell for name, cell in row.items()} for row in frame.to_dict("records")]


def replay(frame, alpha=0.01, gamma=0.99, shared=True):
    """Q-learning over a transitions frame, as {(table, view, action): value}."""
    q = defaultdict(float)
    for row in rows_of(frame):
        table = 0 if shared else row["hunter"]
        next_view = tuple(row[f"next_{name}"] for name in VIEW)
        best = 0 if row["outcome"] in ("success", "failure") else max(q[table, next_view, each] for each in STEP)
        key = table, tuple(row[name] for name in VIEW), row["action"]
        q[key] += alpha * (row["reward"] + gamma * best - q[key])
    return {key: value for key, value in q.items() if value}


def as_dict(q_frame):
    keyed = {
        (row.get("hunter", 0), tuple(row[name] for name in VIEW), row["action"]): row["value"]
        for row in rows_of(q_frame)
    }
    return {key: value for key, value in keyed.items() if value}
