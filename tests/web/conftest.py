import pytest

from tests.review.desk import Desk


@pytest.fixture
def desk(tmp_path):
    """Behind a proxy that signs people in, which spares these tests the hashing of passwords."""
    review = {"sign_in": "proxy", "proxy_address": "127.0.0.1", "port": 0, "catalogue_link": "https://example.org/{id}"}
    desk = Desk(tmp_path, review=review, api={"enabled": True})
    yield desk
    desk.store.close()
