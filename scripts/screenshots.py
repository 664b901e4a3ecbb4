"""Take the pictures of the dashboard in docs/images: `python -m scripts.screenshots`."""

from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from scripts.browser import DASHBOARD, launch, serving

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def main() -> None:
    expect.set_options(timeout=120_000)
    with serving(DASHBOARD) as (url, _), sync_playwright() as playwright:
        page = launch(playwright).new_page(viewport={"width": 1280, "height": 720})

        def click(name: str) -> None:
            page.get_by_role("button", name=name, exact=True).click()

        page.goto(url)
        page.get_by_label("beside it").select_option("P")
        expect(page.locator(".board")).to_have_count(2)
        page.get_by_label("speed").fill("5")
        click("Play")
        expect(page.locator(".chase").last).to_contain_text("Endless chase")
        expect(page.locator(".play")).to_have_text("Play")
        page.screenshot(path=IMAGES / "watch.png", clip={"x": 0, "y": 0, "width": 1280, "height": 660})

        click("Inspect")
        click("Fig. 6")
        expect(page.locator(".history:not(.stale) img")).to_be_visible()
        page.mouse.move(0, 0)
        page.wait_for_timeout(3000)
        page.screenshot(path=IMAGES / "inspect.png")


if __name__ == "__main__":
    main()
