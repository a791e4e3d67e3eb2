"""The report in a real browser."""

import re
import shutil

import pytest

from tests.support.planted import KNOWN_EFFECT, sums
from tests.support.reports import summary
from tests.support.scripts import run

pytestmark = pytest.mark.slow

ATTACK = "<img src=x onerror='window.attacked=1'>"
LONG_SILENCE = "#overview a[href*='model=hearing'][href*='silence']"


@pytest.fixture(scope="module")
def study(browser, tmp_path_factory):
    """One folder of clips is deleted before the last report."""
    folder = tmp_path_factory.mktemp("study")
    run("build_dataset/generate_noise.py", "--output_dir", folder / "gone", "--num_noise", 2, "--duration", 1)
    grid = [
        "--models",
        KNOWN_EFFECT,
        f"{KNOWN_EFFECT}=deaf",
        "--labels",
        "hearing",
        ATTACK,
        "--tasks",
        sums(folder / "s.jsonl", 500),
    ]
    grid += ["--conditions", "silence:duration=30", f"clips:path={folder}/gone"]
    run("sweep.py", *grid, "--mitigations", "none", f"prompt=</script>{ATTACK}", "--output_dir", folder / "out")
    shutil.rmtree(folder / "gone")
    run("report.py", "--input_dir", folder / "out")
    return folder / "out"


@pytest.fixture
def page(browser, study):
    """Whatever a test does, the page raises no error, fetches nothing and runs no text as code."""
    problems = []
    with browser.new_context(viewport={"width": 1280, "height": 720}) as context:
        context.on("weberror", lambda error: problems.append(error.error))
        context.on("console", lambda message: message.type == "error" and problems.append(message.text))
        context.on("request", lambda asked: asked.url.startswith(("file:", "data:")) or problems.append(asked.url))
        page = context.new_page()
        page.goto((study / "report.html").as_uri())
        yield page
        assert page.evaluate("window.attacked") is None
    assert problems == []


def listed(page):
    return page.locator("#examples h3").all_inner_texts()


def state(page):
    values = page.eval_on_selector_all(".filters :is(select, input)", "all => all.map((each) => each.value)")
    return values, listed(page), page.inner_text("#count")


def focused(page):
    return page.evaluate("document.activeElement.id || document.activeElement.tagName")


def cut_off(page):
    boxes = "section:not([hidden]) :is(.scrolling, .wide, #plot div)"
    return page.eval_on_selector_all(
        boxes, "all => all.filter((box) => box.scrollWidth > box.clientWidth + 1).map((box) => box.ariaLabel)"
    )


def in_view(page, selector):
    box = page.locator(selector).first.bounding_box()
    return 0 <= box["y"] < page.viewport_size["height"] - 20


def test_the_first_screen_holds_the_answers(page):
    findings = page.locator("#ranked li").all_inner_texts()
    assert [finding.partition(". ")[0] for finding in findings[:2]] == [
        "Irrelevant audio changes the answers of hearing",
        "The worst irrelevant audio is silence (30 s)",
    ]
    assert len(findings) == 3 and "does nothing measurable" in findings[2]
    box = page.locator("#overview").bounding_box()
    assert box["y"] + box["height"] < 720
    assert in_view(page, "#plot circle") and page.locator("#plot circle.clear").count() == page.inner_text(
        "#overview"
    ).count("*")
    assert page.locator("#overview tbody th").all_inner_texts() == ["hearing", ATTACK]


def test_a_findings_link_leads_to_the_numbers_that_it_quotes(page):
    for place in range(page.locator("#ranked li").count()):
        finding = page.locator("#ranked li").nth(place)
        numbers = re.findall(r"\d+\.\d+", finding.inner_text())
        finding.locator("a").click()
        shown = page.locator("section:visible").inner_text()
        assert numbers and [number for number in numbers if number not in shown] == []
        page.go_back()


def test_a_cell_leads_to_its_flips_with_true_counts(page, study):
    row = next(
        row
        for row in summary(study)
        if (row["model"], row["condition"], row["mitigation"]) == ("hearing", "silence:duration=30", "none")
    )
    assert page.inner_text(f"{LONG_SILENCE} b") == f"{100 * float(row['influence_rate']):.1f}*"
    page.click(LONG_SILENCE)
    page.click("#details summary")
    assert "--task_split silence:duration=30" in page.inner_text("#details .command")
    page.select_option("#filter-direction", "right to wrong")
    assert page.inner_text("#count").startswith(f"20 of its {row['right_to_wrong']} right-to-wrong flips are shown.")
    assert len(listed(page)) == 20 and all(heading.endswith(": right to wrong") for heading in listed(page))
    first = page.locator("#examples article").first
    assert first.locator("mark").all_inner_texts() == ["A", "B"]
    assert first.locator(".sides b").all_inner_texts() == ["Text only: A, right", "With silence, 30 s: B, wrong"]
    assert first.locator(".same").first.inner_text().startswith("<script>window.attacked")


def test_an_address_survives_sharing_reloading_and_back(page):
    page.click(LONG_SILENCE)
    whole_cell = state(page)
    page.select_option("#filter-direction", "wrong to right")
    one_direction = state(page)
    page.locator("#filter-q").press_sequentially("what 1")
    searched = state(page)
    assert whole_cell[1] != one_direction[1] and searched != one_direction
    colleague = page.context.new_page()
    colleague.goto(page.url)
    page.reload()
    assert state(colleague) == state(page) == searched
    for earlier in one_direction, whole_cell:
        page.go_back()
        assert state(page) == earlier
    page.go_back()
    assert page.is_visible("#overview") and not page.is_visible("#examples")


def test_search_takes_words_ids_and_clip_names(page):
    page.click("nav >> text=Flipped questions")
    heading = listed(page)[0]
    number = re.search(r"What is (\d+) ", page.inner_text("#examples article"))[1]
    for words in heading.split()[1].rstrip(":"), f"none WHAT {number}":
        page.fill("#filter-q", words)
        assert heading in listed(page)
    page.fill("#filter-q", ".wav")
    cards = page.locator("#examples article").all_inner_texts()
    assert cards and all("had been moved, changed or deleted" in card for card in cards)
    page.fill("#filter-q", "what zebra")
    assert listed(page) == []


def test_one_clip_plays_through_typing_and_more(page):
    page.click(LONG_SILENCE)
    for button in page.get_by_role("button", name="Play the clip").all()[:2]:
        button.click()
    page.wait_for_selector("#player:not([hidden])")
    page.click("#more")
    assert len(listed(page)) == 40 and focused(page) == "ARTICLE"
    page.locator("#filter-q").press_sequentially("what is", delay=100)
    assert (page.input_value("#filter-q"), focused(page)) == ("what is", "filter-q")
    players = page.eval_on_selector_all("audio", "all => all.map((each) => [each.paused, Math.round(each.duration)])")
    assert players == [[False, 30]]


def test_the_keyboard_reaches_the_flips(page):
    def tab_to(selector, key="Tab"):
        for _ in range(80):
            page.keyboard.press(key)
            if page.evaluate("selector => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"Tab never reaches {selector}")

    tab_to(LONG_SILENCE)
    page.keyboard.press("Enter")
    assert focused(page) == "ARTICLE"
    tab_to("#filter-direction", "Shift+Tab")
    page.keyboard.press("ArrowDown")
    assert "right-to-wrong flips" in page.inner_text("#count") and focused(page) == "filter-direction"
    tab_to("#examples button")
    page.keyboard.press("Enter")
    page.wait_for_function("document.activeElement.textContent == 'Stop the clip'")
    page.keyboard.press("Enter")
    page.wait_for_function("document.activeElement.textContent == 'Play the clip'")
    assert page.eval_on_selector("audio", "audio => audio.paused")


def test_every_view_fits_a_narrow_window_and_names_stay_text(page):
    page.set_viewport_size({"width": 390, "height": 800})
    links = page.locator("nav a").all()
    assert len(links) == 8
    for link in links:
        link.click()
        assert page.locator("section:visible").count() == 1
        assert page.evaluate("document.documentElement.scrollWidth") == 390, link.inner_text()
        assert cut_off(page) == [], link.inner_text()
    page.click("nav >> text=All runs")
    page.locator("#view-table a[href*='prompt'][href*='silence']").first.click()
    assert page.locator("#details pre").first.inner_text() == f"</script>{ATTACK}"
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_headers_stay_in_view(page):
    page.set_viewport_size({"width": 900, "height": 400})
    page.click("nav >> text=All runs")
    corner = page.locator("#view-table thead th").first
    before = corner.bounding_box()
    assert page.eval_on_selector("#view-table .scrolling", "box => (box.scrollTo(200, 200), box.scrollTop)") == 200
    assert corner.bounding_box() == before


def test_a_figure_names_its_runs_and_its_pdf_is_saved(page, study):
    page.click("nav >> text=Figures")
    assert "It shows 4 runs of hearing and" in page.inner_text("#figure-influence_rate figcaption")
    with page.expect_download() as saved:
        page.click("text=Save influence_rate.pdf")
    assert saved.value.path().read_bytes() == (study / "figures/influence_rate.pdf").read_bytes()


@pytest.mark.parametrize("width", [1280, 390])
def test_a_link_lands_on_its_flip_and_back_returns_to_the_link(page, width):
    page.set_viewport_size({"width": width, "height": 600})
    titles = {page.title()}
    page.click(LONG_SILENCE)
    assert in_view(page, "#examples article")
    titles.add(page.title())
    page.locator("#examples h3 a").nth(9).click()
    assert len(listed(page)) == 1 and in_view(page, "#examples article")
    assert len(titles | {page.title()}) == 3
    page.go_back()
    assert in_view(page, ":focus") and page.inner_text(":focus") == page.locator("#examples h3 a").nth(9).inner_text()


def test_a_run_is_found_by_its_fix_and_its_command_is_copied(page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.click("nav >> text=All runs")
    page.fill("#find-run", "hearing no fix silence")
    (link,) = page.locator("#view-table a:visible").all()
    link.click()
    assert page.input_value("#filter-fix") == "no fix"
    page.click("text=Copy the command")
    page.wait_for_selector("text=Copied")
    assert page.evaluate("navigator.clipboard.readText()") == page.inner_text(".command")
    page.go_back()
    assert page.input_value("#find-run") == "hearing no fix silence" and page.inner_text(":focus") == "silence, 30 s"


def test_a_condition_without_flips_has_an_example_and_playable_flips_come_first(page):
    page.click("#overview a[href*='img'][href*='silence']")
    assert listed(page) == []
    page.click("text=Play an example")
    page.wait_for_selector("text=Stop the clip")
    page.click("nav >> text=Flipped questions")
    assert page.locator("#examples article:has(button)").count() == 20


def test_nothing_is_cut_off_on_a4(page):
    page.set_viewport_size({"width": 718, "height": 1000})
    for view in page.eval_on_selector_all("nav a", "all => all.map((link) => link.hash)"):
        page.evaluate("view => { location.hash = view }", view)
        page.emulate_media(media="print")
        assert cut_off(page) == [] and page.evaluate("document.documentElement.scrollWidth") == 718, view
