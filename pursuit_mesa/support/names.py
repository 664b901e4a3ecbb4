"""Names that a user's own setting cannot have, because a setting becomes a keyword, a flag and a column of results."""

_LEARNING = """alpha gamma tau shared learner ratio passes decay hysteresis random_hunters m epsilon start_tau anneal
tries parameters tolerance patience max_iterations"""
_EXPERIMENTS = """game method methods order episodes budgets trial trials seed preset unit expertise evaluation_episodes
evaluation_rounds evaluation_tau rules learning"""
_COMMANDS = "out workers plugin plugins force json file points initial settings"
_RESULTS = """failure timeout steps reward capture_time collected discarded_timeouts run x measure mean sd low high
missing statistic estimate claim claim_verdict check verdict difference effect_size p test label chance_better cells
predicted predictions rank log_ratio score note"""
_GAMES = """max_rounds slip simultaneous memory size view success flee judge success_reward failure_reward step_reward
hunters placement"""

TAKEN_FOR_GAMES = frozenset(f"{_LEARNING} {_EXPERIMENTS} {_COMMANDS} {_RESULTS}".split())
TAKEN_NAMES = TAKEN_FOR_GAMES | {*_GAMES.split()}  # for anything else, such as a learner's parameter
