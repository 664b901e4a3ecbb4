"""Other games, the pursuit's variations, and a user's own measure."""

import re
from textwrap import dedent

import pandas as pd
import pytest
from playwright.sync_api import expect

from dashboard.using import SMALL, caption, click, download, expect_board, field, type_in
from pursuit_mesa import Experiment, Policy, PursuitModel, Rules, evaluate
from scripts.browser import DASHBOARD

pytestmark = pytest.mark.browser

PLUGIN = '''
    from pursuit_mesa import Game, add_game, add_measure

    @add_game
    class Walk(Game):
        """One player walks to the end of a plank."""

        length: int = 2
        players = 1
        actions = ("<b>on</b>", "off")

        def start(self):
            return [(1.0, 0)]

        def observe(self, state, player):
            return f"<i>{state}</i>"

        def step(self, state, player, action):
            if action == "off":
                return [(1.0, "failure", -1.0)]
            return [(1.0, "success", 1.0) if state + 1 == self.length else (1.0, state + 1, 0.0)]

    @add_measure
    def largest_value(rules, table):
        return table.array.max()
'''


def test_a_users_game_and_measure_reach_every_page_that_can_show_them(serve, open_tab, tmp_path):
    (tmp_path / "mine.py").write_text(dedent(PLUGIN))
    page = open_tab(f"{serve([*DASHBOARD, '--plugin', 'mine.py'], tmp_path)}/?page=experiment&{SMALL}&size=5")
    field(page, "game").select_option("Walk")
    type_in(page, length=3, scoring_τ=0)
    expect(field(page, "size")).to_have_count(0)
    expect(page).to_have_url(re.compile("game=Walk&length=3.*evaluation_tau=0"))
    page.reload()
    field(page, "predictions").select_option("only")
    click(page, "Run")
    expect(caption(page)).to_contain_text("Results: predictions, seed 0")
    expect(page.get_by_text("none to watch or inspect")).to_be_visible()
    field(page, "predictions").select_option("beside")
    click(page, "Run")
    expect(page.get_by_text("NP, predicted").first).to_be_visible()
    expect(caption(page)).to_contain_text("2 of 2 trials, seed 0, game = Walk, length = 3, evaluation_tau = 0")
    expect(page.locator(".comparison")).to_contain_text("largest value")

    click(page, "Compose")
    expect(page.locator(".current-score")).to_contain_text("success 100.0%")
    expect(page.locator(".values .key")).to_contain_text(re.compile("Predicted values.*<b>on</b>.*off", re.S))
    expect(field(page, "values in").locator("option").first).to_have_text("at the start: '<i>0</i>'")
    for name in ("Watch", "Inspect"):
        click(page, name)
        expect(page.locator(".intro")).to_contain_text("Only the pursuit has a board")
        expect(page.locator(".no-board .figures")).to_contain_text("success 100.0%")
    click(page, "Export")
    field(page, "table").select_option("trials")
    assert pd.read_csv(download(page, "trials.csv", tmp_path))["largest_value"].min() > 0
    field(page, "table").select_option("q-table")
    assert len(pd.read_csv(download(page, "q-table.csv", tmp_path))) == 3 * 2
    click(page, "Watch", "Go back to the pursuit")
    expect(page.locator(".board h3")).to_contain_text("PN")


def test_the_variations_are_played_as_the_model_plays_them(visit):
    rules = Rules(size=4, view=3, slip=0.5, simultaneous=True, memory=True)
    model = PursuitModel(rules, Policy.random(rules), rng=0)
    while not any(each.action != each.carried_out for each in model.history[-1:]):
        model.step_agent()
    settings = "size=4&view=3&slip=0.5&simultaneous=true&memory=true&watch.episodes=50"
    page = visit(f"{settings}&policy=random&move={len(model.history)}")
    expect_board(page, "hunter 1 at {}, hunter 2 at {}, prey at {}".format(*model.board.cells))
    expect(page.locator(".previous")).to_contain_text(f"slipped: {model.history[-1].carried_out}")
    expect(page.locator(".variations")).to_contain_text(re.compile("50%.*round's start.*last choice"))
    click(page, "Step round", "Inspect")
    expect(page.locator(".situation")).to_contain_text(re.compile("after choosing.*not coloured"))
    expect(page.locator(".readings .chances")).to_have_count(25)


def test_the_views_of_largest_difference_are_a_click_from_their_boards(visit):
    page = visit("page=inspect&policy=NP&show.topic=largest+differences&watch.episodes=2000")
    ours, theirs = (Experiment().train(each, 2000).policy() for each in ("NP", "PN"))
    card = page.locator(".difference").first
    words = card.locator("p").inner_text().split(" points ")
    card.get_by_role("button").click()
    expect(page).to_have_url(re.compile("board="))
    click(page, "this view")
    expect(page.locator(".situation")).to_contain_text(f"Hunter 1 sees {words[1]}.")

    cells = re.findall(r"(\d)\.(\d)", page.url.split("board=")[1])
    row = ours.row(PursuitModel(start=[(int(x), int(y)) for x, y in cells]).hunters[0].view)
    changed = ours.array.copy()
    changed[row] = theirs.array[row]
    gain = evaluate(Rules(), Policy(Rules(), changed)).success - evaluate(Rules(), ours).success
    assert float(words[0].replace("−", "-")) == pytest.approx(100 * gain, abs=0.05)
