from random import Random

import numpy as np
import pytest

from pursuit_mesa import ACTIONS, MazeModel, MazeSettings, PursuitError
from pursuit_mesa.games.maze import Maze
from pursuit_mesa.simulation.maze.pictures import steps_curve

PATH = [(0, "up"), (3, "right"), (4, "up"), (7, "right")]


def test_the_small_maze():
    maze = Maze(3, Random(0))
    neighbours = [sorted(exits.values()) for exits in maze.exits]
    assert neighbours == [[1, 3], [0, 2], [1, 5], [0, 4, 6], [3, 7], [2], [3], [4, 8], [7]]
    assert maze.shortest == 4


def test_moves_by_hand_are_logged_and_learned_from():
    model = MazeModel(rng=0)
    before = model.learner.q.copy()
    for _, action in PATH:
        model.move(action)
    assert model.learner.pos == (2, 2)
    assert model.datacollector.get_model_vars_dataframe().to_numpy().tolist() == [[0, *each] for each in PATH]
    assert model.learner.q[7, 3] == pytest.approx(0.9 * before[7, 3] + 0.1)
    assert model.learner.q[0, 0] == pytest.approx(0.9 * before[0, 0] + 0.09 * before[3].max())
    assert (model.lengths, model.epsilon) == ([4], 0.25)
    with pytest.raises(PursuitError, match="out of cell 0"):
        model.move("left")


def test_values_on_the_path_approach_powers_of_gamma_for_any_number_of_episodes():
    model = MazeModel(MazeSettings(episodes=1200), rng=3)
    model.run_model()
    values = [model.learner.q[cell, ACTIONS.index(action)] for cell, action in PATH]
    assert values == pytest.approx([0.729, 0.81, 0.9, 1])
    assert len(model.episodes_frame()) == 1200


def test_shares_of_seeds_agree_with_the_independent_implementation():
    """Of its 500 seeds, 71% take the shortest path in the 10th episode, 97% in the 20th and all in the 50th."""
    shortest = []
    for seed in range(500):
        model = MazeModel(MazeSettings(episodes=50), rng=seed)
        model.run_model()
        shortest.append([model.lengths[each] == 4 for each in (9, 19, 49)])
    tenth, twentieth, fiftieth = np.mean(shortest, axis=0)
    assert tenth == pytest.approx(0.71, abs=0.085)  # three standard errors of a difference
    assert twentieth == pytest.approx(0.97, abs=0.032)
    assert fiftieth >= 0.995


def test_a_larger_maze_comes_from_the_seed_and_is_learned():
    settings = MazeSettings(size=6, episodes=400)
    model, same, other = (MazeModel(settings, rng=seed) for seed in (1, 1, 2))
    assert model.maze.walls == same.maze.walls != other.maze.walls
    assert len(model.maze.walls) == 25
    model.run_model()
    assert model.lengths[-1] == model.maze.shortest


def test_an_episode_is_given_up_at_the_cap():
    model = MazeModel(MazeSettings(max_steps=3, episodes=2), rng=0)
    model.run_model()
    assert model.episodes_frame().to_numpy().tolist() == [[0, 3, False], [1, 3, False]]
    assert "the last given up after 3 steps" in repr(model)
    assert steps_curve(model.lengths, 4, model.given_up).axes[0].get_legend_handles_labels()[1][1] == "given up"
