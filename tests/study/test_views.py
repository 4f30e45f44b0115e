"""The views, in a real Chromium behind the official MCP Apps host bridge.

Set SCREENSHOTS to a folder to keep a picture of each.
"""

import os
import shutil
import struct
import subprocess
import zlib
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from study.helpers import add_cards, snapshot

from support.collection import add_note
from support.program import ROOT

pytestmark = pytest.mark.xdist_group("browser")

UI = ROOT / "ui"
PATIENCE_MILLIS = 60_000
expect.set_options(timeout=PATIENCE_MILLIS)


@pytest.fixture(scope="module")
def host_script():
    found = shutil.which("chromium") and (UI / "node_modules/esbuild").exists()
    if not found and not os.environ.get("CI"):
        pytest.skip("needs chromium, and `npm ci` in ui/")
    bundle = [shutil.which("npx"), "--no", "--", "esbuild", "--bundle", "test/host.js"]
    return subprocess.run(bundle, cwd=UI, check=True, capture_output=True, encoding="utf-8").stdout


@pytest.fixture(scope="module")
def browser(host_script):
    with sync_playwright() as playwright:
        # No name resolves, so neither a view nor the browser can reach anything.
        flags = ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND"]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


class Host:
    """A chat page that shows one tool's result in that tool's view."""

    def __init__(self, page, client):
        self.page, self.client = page, client
        self.calls, self.requests, self.errors = [], [], []
        self.view = page.frame_locator("iframe")
        self.card = self.view.frame_locator("iframe")
        page.expose_function("callServer", self.call_server)
        page.route("**", lambda route: (self.requests.append(route.request.url), route.abort()))
        page.on("pageerror", self.errors.append)

    def call_server(self, name, arguments):
        self.calls.append(name)
        result = self.client.call_tool(name, arguments)
        return result.model_dump(mode="json", by_alias=True, exclude_none=True)

    def show(self, tool, theme="light", **arguments):
        (listed,) = [it for it in self.client.list_tools().tools if it.name == tool]
        (resource,) = self.client.read_resource(listed.meta["ui"]["resourceUri"]).contents
        assert resource.mime_type == "text/html;profile=mcp-app"
        shown = {"html": resource.text, "input": arguments, "hostContext": {"theme": theme}}
        self.page.evaluate("openView", shown | {"result": self.call_server(tool, arguments)})

    def press(self, label):
        # By keyboard, since a click could miss while the host is still resizing the view.
        button = self.view.get_by_role("button", name=label)
        expect(button).to_be_enabled()
        button.press("Enter")

    def photograph(self, name):
        if folder := os.environ.get("SCREENSHOTS"):
            self.page.wait_for_timeout(500)
            self.page.locator("iframe").screenshot(path=Path(folder, f"{name}.png"))


@pytest.fixture
def host(browser, host_script, client):
    page = browser.new_page(viewport={"width": 640, "height": 1000})
    page.set_default_timeout(PATIENCE_MILLIS)
    page.add_script_tag(content=host_script)
    host = Host(page, client)
    yield host
    page.close()
    assert (host.requests, host.errors) == ([], [])


def picture(width=300, height=150):
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    row = b"\0" + bytes(value for x in range(width) for value in (60, x * 255 // width, 200))
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    return (
        b"\x89PNG\r\n\x1a\n"
        + header
        + chunk(b"IDAT", zlib.compress(row * height))
        + chunk(b"IEND", b"")
    )


def test_reviewing_with_flip_rating_and_undo(collection, host):
    (collection.media_folder / "a plot.png").write_bytes(picture())
    collection.add_note(
        r'Area under \(x^2\)?<br><img src="a%20plot.png">',
        r"\[\int_0^1 x^2\,dx = \frac{1}{3}\]",
        deck="Maths",
    )
    collection.add_note("second", "card", deck="Maths")
    before = snapshot(collection)

    host.show("get_due_cards", deck="Maths", question_only=True)
    expect(host.card.locator("math msup")).to_be_visible()
    expect(host.card.locator("img")).to_have_js_property("naturalWidth", 300)
    expect(host.card.locator("body")).to_have_css("font-size", "20px")
    expect(host.card.locator("mfrac")).to_have_count(0)
    host.photograph("question")
    host.press("Show answer")
    expect(host.card.locator("mfrac")).to_be_visible()
    host.photograph("answer")
    host.press("Easy")
    expect(host.card.get_by_text("second")).to_be_visible()
    assert [row[3] for row in snapshot(collection)[1]] == [4]
    assert "1 answer" in host.page.evaluate("toldModel.at(-1)")

    host.press("Undo")
    expect(host.card.get_by_text("Area under")).to_be_visible()
    assert snapshot(collection) == before
    for _ in range(2):
        host.press("Show answer")
        host.press("Easy")
    expect(host.view.get_by_text("2 answers given")).to_be_visible()


def test_a_note_is_previewed_card_by_card_in_the_hosts_theme(host):
    fields = {"Text": "{{c1::Oslo}} is the capital of {{c2::Norway}}"}
    host.show("preview_note", theme="dark", model_name="Cloze", fields=fields)
    expect(host.card.locator("body")).to_have_text("[...] is the capital of Norway")
    expect(host.card.locator("body")).to_have_css("background-color", "rgb(44, 44, 44)")
    host.photograph("preview-dark")
    host.press("2")
    expect(host.card.locator("body")).to_have_text("Oslo is the capital of [...]")

    styles = {"variables": {"--color-background-primary": "rgb(250, 240, 230)"}}
    host.page.evaluate("it => bridge.setHostContext(it)", {"theme": "light", "styles": styles})
    expect(host.view.locator("body")).to_have_css("background-color", "rgb(250, 240, 230)")
    expect(host.card.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")


def test_image_occlusion_masks_cover_the_picture(collection, host):
    (collection.media_folder / "map.png").write_bytes(picture(400, 200))
    shapes = [
        "rect:left=.1:top=.2:width=.25:height=.3:oi=1",
        "ellipse:left=.5:top=.1:rx=.1:ry=.15:fill=#0000ff:oi=1",
        "polygon:left=.6:top=.6:points=.6,.9 .7,.6 .8,.9:oi=1",
    ]
    masks = "".join(f"{{{{c{n}::image-occlusion:{it}}}}}" for n, it in enumerate(shapes, 1))
    collection.add_note(masks, '<img src="map.png">', notetype="Image Occlusion")
    host.show("get_due_cards")
    expect(host.card.locator(".mask-cloze-inactive")).to_have_count(2)
    coloured = host.card.locator(".mask-cloze-inactive").first
    expect(coloured).to_have_css("background-color", "rgb(0, 0, 255)")
    expect(host.card.locator(".mask-cloze")).to_have_css("width", "100px")
    expect(host.card.locator(".mask-cloze")).to_have_css("left", "40px")
    host.photograph("occlusion")
    host.press("Show answer")
    expect(host.card.locator(".mask-cloze-highlight")).to_have_count(1)
    expect(host.card.locator(".mask-cloze")).to_have_count(0)


def test_a_cards_scripts_and_links_do_nothing(collection, host):
    call = "{jsonrpc:'2.0',id:9,method:'tools/call',params:{name:'list_decks',arguments:{}}}"
    script = (
        f"document.body.append('RAN');parent.postMessage({call},'*');top.postMessage({call},'*')"
    )
    front = f"""shown <script>{script}</script><svg onload="{script}"></svg>
        <b onclick="{script}">bold</b> <a href="http://cards.invalid/">link</a>
        <img src="http://cards.invalid/a.png"><meta http-equiv=refresh content="0;http://cards.invalid/">"""
    with collection.open() as col:
        basic = col.models.by_name("Basic")
        basic["css"] += (
            f"body {{ background: url(http://cards.invalid/) }}</style><script>{script}</script>"
        )
        basic["tmpls"][0]["qfmt"] += "{{hint:Back}}"
        col.models.save(basic)
        add_note(col, front, "a hint")
    host.show("get_due_cards")
    for text in ("bold", "link", "Back"):
        host.card.get_by_text(text, exact=True).dispatch_event("click")
    expect(host.card.get_by_text("a hint")).to_be_visible()
    expect(host.card.locator("body")).not_to_contain_text("RAN")

    # Even a script that did run in that frame would be heard by nobody.
    host.card.locator("body").evaluate(f"() => {{ {script} }}")
    host.press("Show answer")
    expect(host.view.get_by_role("button", name="Good")).to_be_visible()
    assert host.calls == ["get_due_cards", "get_card"]


def test_no_element_that_opens_a_connection_reaches_the_frame(collection, host):
    # A content security policy does not stop these.
    link = '<link rel="preconnect" href="http://cards.invalid/">'
    with collection.open() as col:
        basic = col.models.by_name("Basic")
        basic["css"] += f"</style>{link}<style>.card {{ font-size: 31px }}"
        col.models.save(basic)
        add_note(col, f"shown <noscript><style></noscript>{link}</style></noscript>", "back")
    host.show("get_due_cards")
    expect(host.card.locator("body")).to_have_css("font-size", "31px")
    assert host.card.locator("link").count() == 0


def test_what_is_only_heard_is_not_written_on_the_question(collection, host):
    with collection.open() as col:
        basic = col.models.by_name("Basic")
        basic["tmpls"][0]["qfmt"] += "{{tts es_ES:Back}}"
        col.models.save(basic)
        add_note(col, "Spell it [sound:gato.mp3]", "gato")
    host.show("get_due_cards")
    expect(host.card.locator("body")).to_contain_text("Spell it")
    assert "gato" not in host.card.locator("body").inner_text()


def test_a_waiting_change_is_shown_applied_and_undone(collection, host):
    with collection.open() as col:
        add_cards(col, 3, prefix="<i>colour</i>")
    change = {"query": "deck:*", "find": "question", "replace": "riddle"}
    host.show("update_notes", **change)
    expect(host.view.locator("ins").first).to_have_text("riddle")
    expect(host.view.locator("del").first).to_have_text("question")
    expect(host.view.locator("i")).to_have_count(0)
    host.photograph("change")
    assert host.client.call("search_notes", query="riddle") == []

    host.press("Apply")
    expect(host.view.get_by_text("Applied")).to_be_visible()
    assert len(host.client.call("search_notes", query="riddle")) == 3
    host.press("Undo")
    expect(host.view.get_by_text("Undone")).to_be_visible()
    assert host.client.call("search_notes", query="riddle") == []


def test_what_cannot_be_undone_needs_typing(collection, host):
    host.client.call("delete_note", note_id=collection.add_note("a", "b"))
    words = host.client.call("empty_trash")["confirmation"]
    host.show("empty_trash", theme="dark")
    host.view.get_by_role("textbox").fill("yes")
    host.press("Apply")
    expect(host.view.get_by_role("alert")).to_be_visible()
    host.photograph("confirmation-dark")
    assert snapshot(collection)[0]
    host.view.get_by_role("textbox").fill(words)
    host.press("Apply")
    expect(host.view.get_by_text("Applied")).to_be_visible()
    assert snapshot(collection)[0] == []


def test_an_empty_collection_and_an_error_are_shown_plainly(host):
    host.show("get_insights")
    expect(host.view.get_by_text("no reviews")).to_have_count(3)
    host.show("get_insights", deck="Nowhere")
    expect(host.view.get_by_role("alert")).to_contain_text("Deck not found")


class TestWithHistory:
    @pytest.fixture
    def collection(self, new_collection):
        return new_collection(notes=2000)

    def test_charts_show_the_tools_figures(self, host):
        insights = host.client.call("get_insights")
        host.show("get_insights")
        forecast = host.view.get_by_role("img", name="Coming due")
        expect(forecast.locator("div").nth(1)).to_have_attribute(
            "title", f"tomorrow: {insights['forecast'][1]}"
        )
        host.photograph("insights")
        host.show("get_weak_spots", theme="dark")
        expect(host.view.get_by_text("Medicine", exact=True)).to_be_visible()
        host.photograph("weak-spots-dark")
