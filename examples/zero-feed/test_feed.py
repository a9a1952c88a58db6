"""Run with the package installed: the hub finds it by its entry point."""

import pytest

from zero_hub.testing import check_source

RSS = (
    '<rss version="2.0"><channel>{}</channel></rss>',
    "<item><title>{0}</title><guid>{0}</guid></item>",
)
ATOM = (
    '<feed xmlns="http://www.w3.org/2005/Atom">{}</feed>',
    "<entry><title>{0}</title><id>{0}</id></entry>",
)


@pytest.mark.parametrize(("page", "entry"), [RSS, ATOM])
def test_the_contract(hub, website, page, entry):
    titles = []

    def publish():
        titles.insert(0, f"Post {len(titles)}")
        website.serve("/feed", page.format("".join(map(entry.format, titles))))
        return titles[0]

    url = website.serve("/feed", page.format(""))
    check_source(hub, f"feed:{url}", publish, website.outage)


def test_a_web_page_is_refused(hub, website):
    url = website.serve("/", "<html>Hello</html>")
    assert "not an RSS or Atom feed" in hub.fails("follow", "--print", f"feed:{url}")
