import pytest
import requests
from annif_client import AnnifClient

from enricher.book import Book
from enricher.errors import ConfigError
from enricher.store import actions
from enricher.store.labels import label_ids
from enricher.web import api
from enricher.web.server import serving
from tests.review.desk import Desk
from tests.web.visitor import app_of

TEXT = "Fuel cells and hydrogen"


@pytest.fixture
def annif(desk, small_model):
    with serving(desk.config, desk.store, lambda: small_model, lambda: None) as address:
        assert address.startswith("http://127.0.0.1:")
        yield AnnifClient(api_base=f"{address}v1/")


def test_the_client_finds_the_projects(annif, small_model):
    assert annif.api_info["version"]
    assert [project["project_id"] for project in annif.projects] == ["subjects", "classes"]
    project = annif.get_project("classes")
    assert (project["is_trained"], project["backend"]) == (True, {"backend_id": "bookgraph"})
    assert project["modification_time"] == small_model.trained_at
    assert requests.get(f"{annif.api_base}vocabs").json()["vocabs"][1]["size"] == len(
        small_model.vocabularies["classes"]
    )
    with pytest.raises(ValueError, match="Project 'yso-en' not found"):
        annif.suggest("yso-en", TEXT)
    with pytest.raises(requests.HTTPError, match="403"):
        annif.learn("subjects", [])


def test_the_client_gets_the_models_suggestions(annif, small_model):
    expected = small_model.suggest([Book("", title=TEXT)], limit=3)["classes"]
    labels = map(small_model.vocabularies["classes"].__getitem__, expected.ids[0])
    results = annif.suggest("classes", TEXT, limit=3)
    assert results == [
        {"uri": label.uri, "label": label.name, "notation": label.notation, "score": pytest.approx(score)}
        for label, score in zip(labels, expected.scores[0], strict=True)
    ]
    assert annif.suggest("classes", TEXT, threshold=results[1]["score"]) == results[:2]
    assert annif.suggest("classes", "") == []


def test_a_batch_keeps_its_order_and_reads_metadata_but_no_labels(annif):
    metadata = {"title": TEXT, "subjects": "Neuroscience", "unknown": "x"}
    documents = [{"text": "Python programming", "document_id": "one"}, {"text": "", "metadata": metadata}]
    assert annif.suggest_batch("subjects", documents, limit=2) == [
        {"document_id": "one", "results": annif.suggest("subjects", "Python programming", limit=2)},
        {"document_id": None, "results": annif.suggest("subjects", TEXT, limit=2)},
    ]
    assert annif.suggest_batch("subjects", []) == []
    form = {"text": "", "metadata_title": TEXT, "unknown": "x"}
    assert requests.post(f"{annif.api_base}projects/subjects/suggest", form).json()["results"] == annif.suggest(
        "subjects", TEXT
    )
    assert annif.suggest("subjects", f"{TEXT}. " * 40_000)


def test_a_blocked_label_is_not_suggested(annif, desk, small_model):
    vocabulary, best = small_model.vocabularies["subjects"], annif.suggest("subjects", TEXT)[0]["uri"]
    with desk.store.transaction() as connection:
        actions.block(connection, "ida", label_ids(connection, "subjects", [vocabulary[vocabulary.find(best)]])[best])
    assert best not in [result["uri"] for result in annif.suggest("subjects", TEXT)]


@pytest.mark.parametrize(
    ("path", "sent", "status", "detail"),
    [
        ("suggest", {"data": {"limit": 1}}, 400, "text"),
        ("suggest", {"data": {"text": "x", "limit": 0}}, 400, "limit"),
        ("suggest", {"data": {"text": "x", "threshold": "nan"}}, 400, "threshold"),
        ("suggest", {"data": {"text": "x", "language": "fi"}}, 400, "language"),
        ("suggest", {"data": {"text": "x" * 30_000}}, 413, "exceeds"),
        ("suggest-batch", {"data": "{"}, 400, "truncated"),
        ("suggest-batch", {"json": {"documents": [{"text": 1}]}}, 400, "documents[0].text"),
        ("suggest-batch", {"json": {"documents": [{"text": ""}] * 1001}}, 400, "1000"),
    ],
)
def test_a_wrong_request_gets_a_problem(desk, small_model, monkeypatch, path, sent, status, detail):
    monkeypatch.setattr(api, "LARGEST_REQUEST", 20_000)
    response = app_of(desk, small_model).test_client().post(f"/v1/projects/subjects/{path}", **sent)
    assert (response.status_code, response.mimetype) == (status, "application/problem+json")
    assert detail in response.json["detail"]


def test_without_a_model_the_projects_are_untrained(desk):
    client = app_of(desk).test_client()
    assert client.get("/v1/projects/subjects").json["is_trained"] is False
    assert client.post("/v1/projects/subjects/suggest", data={"text": TEXT}).status_code == 503


def test_only_the_configured_sites_may_call_from_a_script(tmp_path):
    client = app_of(Desk(tmp_path, api={"enabled": True, "origins": ["https://tools.example.org"]})).test_client()
    allowed = [
        client.options("/v1/projects/subjects/suggest-batch", headers={"Origin": origin}).access_control_allow_origin
        for origin in ("https://tools.example.org", "https://example.org")
    ]
    assert allowed == ["https://tools.example.org", None]


def test_a_port_in_use_is_named_and_is_free_again_afterwards(desk, tmp_path):
    with serving(desk.config, desk.store, lambda: None, lambda: None) as address:
        again = Desk(tmp_path, review={"port": int(address.rsplit(":")[-1].rstrip("/"))})
        with (
            pytest.raises(ConfigError, match=r"review\.port"),
            serving(again.config, desk.store, lambda: None, lambda: None),
        ):
            pass
        assert requests.get(f"{address}health").ok
    with serving(again.config, desk.store, lambda: None, lambda: None):
        assert requests.get(f"{address}health").ok
