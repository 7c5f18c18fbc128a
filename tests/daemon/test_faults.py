import socket
from functools import partial

from tests.daemon import faults


def test_kill_9_at_random_moments_loses_nothing(solr_library, small_model_folder, other_model_folder):
    books = faults.copies_of_the_demo_books(300)
    faults.kill_at_random_moments(solr_library, books, (small_model_folder, other_model_folder), kills=4)


def test_it_outlasts_a_solr_that_stops_is_replaced_by_an_html_page_and_restarts(solr_library, books):
    faults.interrupt_solr(solr_library, books, faults.answering_with_html(solr_library))


def test_it_outlasts_a_hanging_solr(solr_library, books):
    faults.interrupt_solr(solr_library, books, faults.hanging(solr_library.solr))
    assert any("did not answer" in line["error"] for line in solr_library.logged("step failed"))


def test_it_outlasts_a_full_disk(library):
    books = faults.copies_of_the_demo_books(600)
    message = faults.run_out_of_space(library, books, partial(faults.files_limited, size=1_000_000))
    assert str(library.config.store_path) in message


def test_it_stops_although_solr_hangs_and_logs_no_password(solr_library):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/solr/biblio"
        solr_library.configure(solr={"url": url, "user": "enricher"}, daemon={"log_level": "debug"})
        with solr_library.daemon(environment={"ENRICHER_SOLR_PASSWORD": "s3same"}):
            silent.settimeout(120)
            unanswered, _ = silent.accept()
        unanswered.close()
    assert solr_library.logged("stopped without waiting for the step under way")
    assert "s3same" not in solr_library.log_path.read_text()
