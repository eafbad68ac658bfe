"""What a stored page holds, and what of it a browser cuts off."""

import html
import json
import re
from pathlib import Path


def figures_in(page):
    text = Path(page).read_text("utf-8")
    groups = re.findall('<script type="application/json">(.*?)</script>', text)
    return [figure for group in groups for figure in json.loads(group)]


def words_in(page):
    body = Path(page).read_text("utf-8").partition("<body>")[2].partition("</footer>")[0]
    return " ".join(html.unescape(re.sub("<script.*?</script>|<[^>]*>", " ", body)).split())


def links_in(page):
    """The file that each link's words lead to."""
    body = Path(page).read_text("utf-8").partition("</footer>")[0]
    found = re.findall('<a href="(.*?)">(.*?)</a>', body)
    return {words: (Path(page).parent / address).resolve() for address, words in found}


def cut_off(page):
    """The texts that Playwright's page does not show whole."""
    return page.evaluate(Path(__file__).with_name("cut_off.js").read_text())
