"""Cards that an assistant wrote, as Anki's window shows them."""

import base64

from support.media import png
from support.program import wait_for
from support.window import MARKS

pytestmark = MARKS


def test_maths_code_and_a_picture_show_as_meant(window, client):
    picture = client.call("add_media", data=base64.b64encode(png(40, 30)).decode(), name="猫 1")
    text = (
        "$y = {{c1::\\frac{a}{b^{2}}}}$ costs $5 in Vec<String>\n\n"
        "```cpp\n{{c1::std::vector<int> v{{1, 2}};}}\n```\n\n" + picture["markup"]
    )
    client.call("create_notes", notes=[{"deck": "Shown", "text": text}], format="markdown")

    def page(script):
        return window.page("mw.web", script)

    window.review("Shown")
    wait_for(lambda: "costs $5 in Vec<String>" in window.text())
    assert "vector" not in window.text()
    window.run("mw.reviewer._showAnswer()")
    wait_for(lambda: "std::vector<int> v{{1, 2}};" in window.text())
    wait_for(lambda: page("document.querySelector('#qa mjx-mfrac mjx-msup') !== null"))
    wait_for(lambda: page("document.querySelector('#qa img').naturalWidth") == 40)
    assert page("document.querySelector('#qa mjx-merror') === null")
