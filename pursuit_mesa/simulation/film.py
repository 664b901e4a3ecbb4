"""Single episodes on the Mesa model, to be looked at."""

from pursuit_mesa.data.episodes import EpisodeBatch
from pursuit_mesa.data.policy import Policy
from pursuit_mesa.data.qtable import QTable
from pursuit_mesa.figures.board_axes import episode_gif
from pursuit_mesa.games.pursuit.board import Board, agent_keys
from pursuit_mesa.games.pursuit.mechanics import judge, move
from pursuit_mesa.games.pursuit.rules import Rules
from pursuit_mesa.games.pursuit.starts import Start
from pursuit_mesa.games.pursuit.states import state_of
from pursuit_mesa.simulation.model import PursuitModel
from pursuit_mesa.support.errors import PursuitError
from pursuit_mesa.support.limits import MAX_EPISODES, whole_number


def model_gif(model: PursuitModel) -> bytes:
    """The model's current episode so far."""
    return episode_gif(model.rules, model.boards, model.outcome)


def play_episode(rules: Rules, policy: Policy | QTable, episode: int, seed: int, start: Start = None) -> PursuitModel:
    """A model that has played just this episode of a seed."""
    model = _at_episode(PursuitModel(rules, policy, rng=seed, start=start), episode)
    model.finish_episode()
    return model


def replay_episode(batch: EpisodeBatch, episode: int) -> PursuitModel:
    """A model that has made the moves of the batch's episode with this number."""
    one = batch[batch.moves.episodes["number"] == episode][:1]
    if not len(one):
        raise PursuitError(f"the batch has no episode {episode}", "episode")
    frame, rules, final = one.to_frame(), batch.rules, one.moves.episodes[0]["final"]
    places = (zip(frame[f"{key}_x"], frame[f"{key}_y"], strict=True) for key in agent_keys(rules.hunters))
    boards = [Board.of(cells, hunter - 1) for hunter, *cells in zip(frame["hunter"], *places, strict=True)]
    model = _at_episode(PursuitModel(rules, rng=0, start=boards[0]), episode)

    def leads_on(after: Board, following: Board | None) -> bool:
        if following:
            return after == following
        if outcome := judge(rules, after):
            return outcome == one.outcomes[0]
        return state_of(rules, after) == final and model.round == rules.max_rounds

    for action, following in zip(frame["action"], [*boards[1:], None], strict=True):
        model.step_agent(action)
        if model.outcome is None and model.board.is_preys_turn:  # the log implies the prey's move
            options = model.prey.options
            model.step_agent(next(each for each in options if leads_on(move(rules, model.board, each), following)))
    return model


def _at_episode(model: PursuitModel, episode: int) -> PursuitModel:
    model.episode = whole_number("episode", episode, 0, MAX_EPISODES)
    model.new_episode()
    return model
