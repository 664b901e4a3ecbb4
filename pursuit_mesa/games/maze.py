"""The maze itself: cells, and the walls between them."""

from random import Random

import networkx as nx

from pursuit_mesa.games.pursuit.board import NEIGHBOURS, Cell

SMALL_MAZE_WALLS = ((1, 4), (4, 5), (5, 8), (6, 7))


class Maze:
    """Cell s lies at (s % size, s // size). The start is the first cell and the goal the last."""

    def __init__(self, size: int, random: Random) -> None:
        self.size, self.start, self.goal = size, 0, size * size - 1
        grid = nx.relabel_nodes(nx.grid_2d_graph(size, size), self.cell_at)
        if size == 3:
            passages = nx.restricted_view(grid, [], SMALL_MAZE_WALLS)
        else:  # a random tree joins every cell to the goal
            nx.set_edge_attributes(grid, {edge: random.random() for edge in grid.edges}, "weight")
            passages = nx.minimum_spanning_tree(grid)
        self.walls = sorted(edge for edge in grid.edges if not passages.has_edge(*edge))
        self.shortest: int = nx.shortest_path_length(passages, self.start, self.goal)
        # for each cell, where each possible action leads
        self.exits = [
            dict(sorted((self._action(cell, to), to) for to in passages[cell])) for cell in range(size * size)
        ]

    def position(self, cell: int) -> Cell:
        return cell % self.size, cell // self.size

    def cell_at(self, position: Cell) -> int:
        return position[0] + position[1] * self.size

    def _action(self, cell: int, neighbour: int) -> int:
        (x, y), (to_x, to_y) = self.position(cell), self.position(neighbour)
        return NEIGHBOURS.index((to_x - x, to_y - y))
