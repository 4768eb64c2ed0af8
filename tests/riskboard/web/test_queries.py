from django.db import connection
from django.test.utils import CaptureQueriesContext

from challenge.models import Phase
from tests import site
from tests.pages import browse


def test_queries_do_not_grow_with_teams_entries_or_challenges(cast):
    Phase.objects.update(per_day=15)
    site.add_reference(cast.challenge)
    entry = site.send(cast.owner, cast.challenge)
    site.work()
    paths = ["", "data/", "team/", "write-up/", "submit/open/", "leaderboard/open/", "leaderboard/open.csv"]
    urls = ["/", entry.get_absolute_url(), *(f"/challenges/trial/{path}" for path in paths)]
    client = browse(cast.owner)

    def counts():
        found = {}
        for url in urls:
            client.get(url)
            with CaptureQueriesContext(connection) as queries:
                assert client.get(url).status_code == 200
            found[url] = len(queries)
        return found

    before = counts()
    for i in range(4):
        site.make_challenge(f"more-{i}")
        site.make_member(cast.challenge, f"owl-{i}", "Owls")
        site.send(site.make_member(cast.challenge, f"lark-{i}", f"Larks {i}"), cast.challenge, seed=i)
        site.send(cast.owner, cast.challenge, seed=i + 1)
        cast.challenge.announcements.create(title=str(i), text="News")
        cast.challenge.pages.create(slug=f"p{i}", title=str(i), text="Text")
        cast.challenge.files.create(name=str(i), file_hash="0", size=1)
    site.work()
    assert counts() == before
