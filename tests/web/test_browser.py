"""The real pages, from the real server, in headless Chromium."""

import csv
import json
import re
import shutil
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.serving import served
from dendrosearch import Collection
from tests.corpus import COMMON, TOPICS
from tests.web.conftest import MARKUP

BROAD = f"/?{urlencode({'q': COMMON})}"


@pytest.fixture(scope="module")
def browser(lacking):
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        lacking("no chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="module")
def server(site_folder):
    with served(site_folder) as address:
        yield address


@pytest.fixture
def visit(browser, server):
    """Open a page. No page may log an error, show a dialog or ask another host for anything."""
    contexts, problems = [], []

    def visit(path, server=server, **options):
        contexts.append(browser.new_context(base_url=server, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(10_000)
        page.on("pageerror", lambda error: problems.append(error))
        page.on("dialog", lambda dialog: problems.append(dialog.message))
        page.on(
            "console",
            lambda message: "status of 4" in message.text or problems.append(message.text),
        )
        page.on(
            "request",
            lambda request: request.url.startswith(server) or problems.append(request.url),
        )
        page.goto(path)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert problems == []


def titles(page):
    return page.locator(".hit h3 a").evaluate_all("links => links.map(link => link.search)")


def test_searching_paging_and_reading_need_no_scripts(visit):
    page = visit("/", java_script_enabled=False)
    page.fill("#q", "oven")
    page.keyboard.press("Enter")
    expect(page.locator(".hit mark").first).to_have_text("oven", ignore_case=True)
    first = page.locator(".hit .source").all_inner_texts()
    page.click("[rel=next]")
    expect(page.locator(".paging")).to_contain_text("Page 2")
    assert len({*first, *page.locator(".hit .source").all_inner_texts()}) == 20
    page.click(".hit h3 a >> nth=0")
    expect(page.locator(".text")).to_contain_text("oven")
    expect(page.locator(".crumbs")).to_contain_text("sourdough bread")
    expect(page.get_by_text("Open the source")).to_have_attribute(
        "href", re.compile("^https://example.org/sour")
    )
    expect(page.locator(".aside .titles").first.locator("li")).to_have_count(10)


@pytest.mark.parametrize("where", [".groups > ul > li > a", ".treemap > li > a"])
def test_a_group_filters_the_results_and_back_undoes_it(visit, where):
    page = visit(BROAD)
    everything, group = titles(page), page.locator(where).first
    size = group.locator("span").inner_text()
    group.locator("strong").click()
    expect(page.locator("h1")).to_have_text(f"{size} results")
    assert len({title.split("-")[0] for title in titles(page)}) == 1
    assert titles(visit(page.url)) == titles(page)
    page.go_back()
    expect(page.locator("h1")).to_have_text("240 results")
    assert titles(page) == everything


def test_groups_open_to_their_subgroups_and_tiles_have_their_share_of_the_area(visit):
    page = visit(BROAD)
    inner = page.locator(".groups details a").first
    expect(inner).to_be_hidden()
    page.click(".groups summary >> nth=0")
    expect(inner).to_be_visible()
    tiles = page.locator(".treemap > li").evaluate_all(
        "all => all.map(li => (li.offsetWidth + 4) * (li.offsetHeight + 4) / li.dataset.size)"
    )
    assert max(tiles) < 1.15 * min(tiles)


def test_marks_bring_up_their_cluster(visit):
    page = visit(BROAD)
    subject = page.locator(".hit .source").first.inner_text().split("/")[1].split("-")[0]
    page.click(".mark >> nth=0")
    expect(page.locator("#best h2")).to_have_text("Best cluster for your 1 mark")
    expect(page.locator("#best .titles a").first).to_contain_text("★")
    page.click("#widen")
    expect(page).to_have_url(re.compile("min_size"))
    page.get_by_text("Open the cluster").click()
    expect(page.locator(".hit .source").first).to_contain_text(subject)
    expect(page.locator(".crumbs li")).to_have_count(2)


def test_quick_marks_add_up(visit):
    page = visit(BROAD)
    page.evaluate("[...document.querySelectorAll('.mark')].slice(0, 3).forEach(a => a.click())")
    expect(page.locator(".mark[aria-current]")).to_have_count(3)


def test_keys_mark_while_replies_are_slow(visit):
    page = visit(BROAD)
    page.evaluate(
        """() => {
            const quick = fetch;
            const pause = () => new Promise((go) => setTimeout(go, 200));
            fetch = (...all) => pause().then(() => quick(...all));
        }"""
    )
    for pause in (0, 150, 250):  # the replies come after all the keys, and between them
        for key in "jmjmjm":
            page.keyboard.press(key)
            page.wait_for_timeout(pause)
    expect(page.locator("#best h2")).to_have_text("Best cluster for your 9 marks")
    expect(page.locator(".hit:nth-child(-n+9) .mark[aria-current]")).to_have_count(9)


def test_a_filter_narrows_a_group(visit):
    page = visit("/?q=winter+price&n_groups=2")
    page.click(".groups > ul > li > a >> nth=0")
    expect(page.locator(".chip")).to_have_count(1)
    facet = page.locator(".facets a").first
    count = facet.locator("span").inner_text()
    facet.click()
    expect(page.locator(".chip")).to_have_count(2)
    expect(page.locator("h1")).to_contain_text(f"{count} results")
    expect(page.locator(".groups [aria-current] span")).to_have_text(count)


def test_an_opened_hit_keeps_its_query_and_its_highlights(visit):
    page = visit("/?q=oven")
    expect(page.locator(".hit h3 mark").first).to_have_text("oven")
    page.click(".hit h3 a >> nth=0")
    page.wait_for_selector("article")
    expect(page.locator("#q")).to_have_value("oven")
    expect(page.locator("article mark")).to_have_count(
        len(re.findall(r"\boven\b", " ".join(page.locator("h1, .text").all_inner_texts())))
    )


def test_widening_ends(visit):
    page, sizes = visit("/?relevant=river-1"), []
    while page.locator("#widen").count() and len(sizes) < 9:
        sizes.append(page.locator("#best p").inner_text().split()[0])
        page.click("#widen")
        expect(page.locator("#best p")).not_to_have_text(re.compile(rf"^\s*{sizes[-1]} "))
    assert 0 < len(sizes) < 9 and sorted(sizes, key=int) == sizes


def test_suggestions_spelling_and_filters(visit):
    page = visit("/")
    page.keyboard.type("chess ga")
    expect(page.get_by_role("option").first).to_have_text("chess gambit")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile(r"\?q=chess\+gambit$"))
    page.goto("/?q=wintr")
    expect(page.locator("h1")).to_have_text("Nothing found")
    page.click(".notice a")
    facet = page.locator(".facets a", has_text="river otters")
    count = facet.locator("span").inner_text()
    facet.click()
    expect(page.locator("h1")).to_contain_text(f"{count} results")
    assert all("river-" in title for title in titles(page))


def test_the_map_zooms_and_the_dendrogram_unfolds(visit):
    page = visit("/explore")
    expect(page.locator(".treemap ul a").first).to_be_visible()
    tile = page.locator(".treemap > li > a strong").first
    label = tile.inner_text()
    tile.click()
    expect(page.locator("h1")).to_have_text(label)
    page.click("#as-tree")
    inner = page.locator(".row[aria-current] + .fan .row strong").first
    child = inner.inner_text()
    inner.click()
    expect(page.locator("h1")).to_have_text(child)
    expect(page.locator(".crumbs a")).to_have_text(["All documents", label])
    page.go_back()
    expect(page.locator("h1")).to_have_text(label)
    page.keyboard.press("u")
    expect(page.locator("h1")).to_have_text("All documents")


def test_a_query_lights_its_topics_and_a_date_the_new_ones(visit):
    page = visit("/explore?q=fur")
    lit = page.locator(".treemap > li:has(.hits)").evaluate_all(
        "tiles => tiles.map(tile => +tile.dataset.size)"
    )
    assert sum(lit) == 60
    page.fill(".since input[name=since]", "2024")
    page.keyboard.press("Enter")
    expect(page.locator(".place .new")).to_have_text("25% new")
    assert set(page.locator(".treemap > li:has(.hits) .new").all_inner_texts()) == {"100% new"}


def test_settings_change_the_search_and_a_co_cluster_shows_its_terms(visit):
    page = visit(BROAD)
    page.click("#settings summary")
    page.select_option("[name=tree]", "co")
    page.select_option("[name=grouping]", "bisecting")
    page.fill("[name=n_groups]", "3")
    page.get_by_text("Apply").click()
    expect(page).to_have_url(re.compile(r"&tree=co&grouping=bisecting&n_groups=3$"))
    expect(page.locator(".groups > ul > li")).to_have_count(3)
    page.goto("/?q=pawn&tree=co&min_size=50")
    page.get_by_text("Open the cluster").click()
    terms = page.locator("#documents .terms a")
    expect(terms.first).to_be_visible()
    assert set(terms.all_inner_texts()) >= set(TOPICS["chess openings"].split()[:2])


def test_downloads(visit):
    page = visit("/?q=oven&ranker=bm25")
    with page.expect_download() as results:
        page.click(".found .downloads >> text=CSV")
    with page.expect_download() as cluster:
        page.click("#best .downloads >> text=JSON")
    rows = list(csv.DictReader(results.value.path().read_text("utf-8-sig").splitlines()))
    expect(page.locator("h1")).to_have_text(f"{len(rows)} results")
    expect(page.locator("#best p")).to_contain_text(
        f"{len(json.loads(cluster.value.path().read_text()))} documents"
    )


def test_the_keyboard(visit):
    page = visit("/?q=oven")
    for key in "jjkjm":
        page.keyboard.press(key)
    expect(page.locator(".hit .mark").nth(1)).to_have_attribute("aria-current", "true")
    expect(page.locator(".hit .mark").nth(1)).to_be_focused()
    page.keyboard.press("/")
    expect(page.locator("#q")).to_be_focused()


def test_the_theme_follows_the_system_until_it_is_chosen(visit):
    def is_dark():
        return (
            int(
                re.findall(
                    r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor")
                )[0]
            )
            < 50
        )

    page = visit("/", color_scheme="dark")
    assert is_dark()
    page.click("#settings summary")
    page.select_option("#theme", "light")
    page.reload()
    assert not is_dark()


@pytest.mark.parametrize(
    "path", ["/", BROAD, "/explore?q=fur", "/explore?view=tree", "/document?id=river-1", "/none"]
)
@pytest.mark.parametrize("width", [320, 390])
def test_every_control_can_be_reached_on_a_phone(visit, path, width):
    page = visit(path, viewport={"width": width, "height": 480})
    page.click("#settings summary")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator(".settings").bounding_box()["x"] >= 0
    for control in page.locator(".settings :is(select, input, button, a):visible").all():
        control.click(trial=True)
    page.keyboard.press("Escape")
    if path == BROAD:
        page.click(".groups summary >> nth=0")
        for control in page.locator(".groups a:visible, .facets a, .downloads a, #widen").all():
            control.click(trial=True)
        expect(page.locator(".groups details a").first).to_be_visible()


def test_users_text_stays_text(visit, hostile_folder):
    with served(hostile_folder) as server:
        page = visit(f"/?{urlencode({'q': MARKUP})}", server)
        for link in (".mark", ".facets a", ".hit h3 a", ".crumbs a", "#as-tree", ".hit h3 a"):
            expect(page.locator("main")).to_contain_text(MARKUP)
            assert page.locator("main img, main script, [href^=javascript]").count() == 0
            before = page.url
            page.locator(link).first.click()
            expect(page).not_to_have_url(before)
        page.close()  # before its server, or what it is still loading would fail


def test_the_overview_is_one_offline_file(visit, cli, site_folder, hostile_folder, tmp_path):
    for folder in (hostile_folder, site_folder):
        cli("overview", folder, "-k", 4, "--html", tmp_path / "topics.html")
        page = visit((tmp_path / "topics.html").as_uri(), tmp_path.as_uri(), offline=True)
        assert page.locator("img, main script, [href^=javascript]").count() == 0
    assert sorted(page.locator(".shown .treemap > li > a strong").all_inner_texts()) == sorted(
        TOPICS
    )
    expect(page.locator(".shown li a[href^='https://example.org/']")).to_have_count(6)


def test_a_double_click_on_a_tile_goes_down_one_level(visit):
    page = visit("/explore")
    page.locator(".treemap > li > a strong").first.hover()
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        expect(page.locator(".crumbs li")).to_have_count(1)
        page.wait_for_load_state("networkidle")
        page.wait_for_timeout(400)  # for the zoom, or for a second level that must not come
    expect(page.locator(".crumbs li")).to_have_count(1)


@pytest.mark.parametrize(
    "viewport", [{"width": 1280, "height": 800}, {"width": 360, "height": 740}]
)
def test_every_tiles_name_and_figures_can_be_read(visit, build, viewport):
    sizes = [800, 500, 200, 90, 40, 30, 25, 22, 20, 20, 20]
    records = [
        {"id": f"{topic}-{at}", "text": f"the photolithography{'s' * topic}x of winter {at}"}
        for topic, size in enumerate(sizes)
        for at in range(size)
    ]
    collection = build(records)
    collection.import_tree({own["id"]: own["id"].split("-")[0] for own in records})
    with served(collection._snapshot.folder.path) as address:
        page = visit("/explore?q=winter&since=2020", address, viewport=viewport)
        parts = page.locator(".treemap > li > a > :not(small)")
        expect(parts).to_have_count(4 * len(sizes))
        assert (
            parts.evaluate_all(
                """parts => parts.filter(part => {
                const [own, tile] = [part, part.closest("li")].map(e => e.getBoundingClientRect());
                const style = getComputedStyle(part);
                return style.visibility != "visible" || parseFloat(style.fontSize) < 9
                    || own.right > tile.right || own.bottom > tile.bottom;
            }).map(part => part.textContent)"""
            )
            == []
        )
        page.close()  # before its server


@pytest.fixture
def editable(site_folder, tmp_path):
    """A server of its own. Ask for it before `visit`, so that it outlives the pages."""
    with served(shutil.copytree(site_folder, tmp_path / "own")) as address:
        yield address


@pytest.mark.parametrize("width", [1280, 360])
def test_the_map_is_corrected_on_its_page(editable, visit, width):
    page = visit("/explore", editable, viewport={"width": width, "height": 800})
    tiles = page.locator(".treemap > li > a strong")

    def edit(button, ticks=()):
        page.locator(".editing summary").click()
        for at, tick in enumerate(ticks):
            page.locator(tick).nth(at).check()
        return page.get_by_role("button", name=button, exact=True)

    merge = edit("Merge", ["[name=topics]"] * 2)
    page.get_by_label("Call it").fill(MARKUP)
    merge.click()
    expect(tiles).to_have_count(3)
    tiles.first.click()
    expect(page.locator("h1")).to_have_text(MARKUP)

    rename = edit("Rename")
    page.get_by_label("Name", exact=True).fill("Both")
    rename.click()
    expect(page.locator("h1")).to_have_text("Both")

    move = edit("Move", [".tick input"] * 2)
    page.locator("#move select").select_option(index=4)
    move.click()
    expect(page.locator(".size").first).to_have_text("62 documents")
    edit("Hide").click()
    expect(page.get_by_text("62 more documents in hidden topics")).to_be_visible()
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".edits li")).to_have_count(3)

    page.get_by_role("link", name="to “Both”").click()
    edit("Split").click()
    expect(tiles).to_have_count(4)
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_a_document_is_moved_from_its_own_page(editable, visit):
    page = visit("/document?id=river-0", editable)
    page.locator("#move select").select_option(index=1)
    page.get_by_role("button", name="Move").click()
    expect(page.get_by_role("status")).to_contain_text("Moved 1 document")


@pytest.mark.parametrize("path", ["/trends", "/crosstab?field=topic"])
def test_the_analyses_fit_a_phone_and_lead_into_a_topic(visit, path):
    page = visit(path, viewport={"width": 320, "height": 640})
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    name = (link := page.locator(".shares a, tbody th a").first).inner_text()
    link.click()
    expect(page.locator("h1")).to_contain_text(name)


def test_the_overviews_file_zooms_and_has_trends_with_no_server(visit, site_folder, tmp_path):
    collection = Collection.open(shutil.copytree(site_folder, tmp_path / "own"))
    collection.rename_topic(collection.overview().topics[0].id, f"</script>{MARKUP}")
    (path := tmp_path / "topics.html").write_text(collection.overview().to_html())
    page = visit(path.as_uri(), path.as_uri())
    expect(page.locator(".rising h3")).to_have_count(1)
    page.locator(".shown .treemap > li > a strong").first.click()
    expect(page.locator(".shown h1")).to_have_text(f"</script>{MARKUP}")
    assert page.locator(".shown .treemap > li").first.evaluate("tile => tile.style.width")
    page.go_back()
    expect(page.locator(".shown h1")).to_have_text("Topics of own")


def test_marks_of_a_search_become_a_review_that_is_screened_by_keys(editable, visit, tmp_path):
    folder = tmp_path / "own"
    page = visit("/?q=winter", editable)
    first = page.locator(".mark").first.get_attribute("data-id")
    page.keyboard.type("jx")
    expect(page.locator(".chip")).to_contain_text("1 not relevant")
    expect(page.locator(".reject[aria-current]")).to_be_focused()
    page.keyboard.type("j")
    second = page.locator(".mark").nth(1).get_attribute("data-id")
    page.keyboard.type("m")
    expect(page.locator(".mark").nth(1)).to_have_text("★ Relevant")
    page.locator(".saving summary").click()
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".tally")).to_contain_text("1 relevant of 2 read")
    assert Collection.open(folder).review("winter").marks() == {first: False, second: True}

    page.wait_for_load_state()  # the script that takes the keys comes after the text
    for key, tally in [("y", "2 relevant of 3"), ("n", "2 relevant of 4"), ("s", "1 skipped")]:
        shown = page.locator(".choices [name=id]").input_value()
        with page.expect_navigation():
            page.keyboard.press(key)
        expect(page.locator(".tally")).to_contain_text(tally)
    page.keyboard.press("u")
    expect(page.locator(".choices [name=id]")).to_have_value(shown)
    expect(page.locator(".curve path")).to_be_visible()
    expect(page.locator(".places a").first).to_be_visible()
