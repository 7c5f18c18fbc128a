import os
import re
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

import pytest
from numba.core.caching import UserProvidedCacheLocator

import enricher
from enricher.daemon import systemd
from enricher.solr.local import free_port
from tests.library import COMMAND, eventually

NOBODY = 65534


class ServiceManager:
    """systemd's end of the notify socket."""

    def __init__(self):
        name = f"enricher-test-{secrets.token_hex(8)}"
        self.environment = {"NOTIFY_SOCKET": f"@{name}"}
        self.socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.socket.bind(f"\0{name}")

    def expect(self, start):
        def arrived():
            self.socket.settimeout(1)
            with suppress(TimeoutError):
                message = self.socket.recv(4096).decode()
                return message.startswith(start) and message

        return eventually(arrived)

    def is_silent(self, seconds):
        self.socket.settimeout(seconds)
        with suppress(TimeoutError):
            return not self.socket.recv(4096)
        return True


@pytest.fixture
def manager():
    manager = ServiceManager()
    with manager.socket:
        yield manager


def test_it_tells_systemd_of_start_reload_and_stop_and_keeps_its_settings_if_new_ones_are_wrong(
    library, books, manager, cli
):
    library.put(books)

    def reload():
        asked = time.monotonic_ns() // 1000
        process.send_signal(signal.SIGHUP)
        began = re.fullmatch(r"RELOADING=1\nMONOTONIC_USEC=(\d+)", manager.expect("RELOADING=1"))
        assert asked <= int(began[1]) <= time.monotonic_ns() // 1000
        manager.expect("READY=1")

    with library.daemon(environment=manager.environment) as process, socket.create_server(("127.0.0.1", 0)) as taken:
        manager.expect("READY=1")
        library.await_log("cycle done", enriched=len(books))
        second = cli("--config", library.config_path, "run", "--once")
        assert (second.exit_code, f"another enricher (process {process.pid})" in second.stderr) == (1, True)
        assert f"running (process {process.pid})" in cli("--config", library.config_path, "status").stdout

        library.config_path.write_text("[daemon]\ninterval_seconds = -1\nintervall = 3")
        reload()
        refusal = library.await_log("reload refused: the former settings stay")["error"]
        assert "daemon.interval_seconds" in refusal
        assert "daemon.intervall" in refusal
        port = library.config.metrics.port
        library.configure(metrics={"port": taken.getsockname()[1]}, daemon={"interval_seconds": 700})
        reload()
        library.configure(metrics={"port": port})
        assert library.metric("enricher_errors_total", kind="config") == 2
        assert library.metric("enricher_cycle_interval_seconds") == 900

        library.configure(metrics={"port": free_port()}, subjects={"at_most": 1}, classes={"at_most": 1})
        reload()
        eventually(lambda: len(library.logged("cycle done", enriched=len(books))) == 2)
        assert max(map(len, library.consistent().values())) == 2
        assert library.metric("enricher_cycle_interval_seconds") == 700
    manager.expect("STOPPING=1")
    assert "not running" in cli("--config", library.config_path, "status").stdout


def test_the_watchdog_is_fed_while_idle_but_not_while_the_work_is_stuck(library, manager):
    library.configure(daemon={"interval_seconds": 0.2})
    with library.daemon(environment=manager.environment | {"WATCHDOG_USEC": "800000"}):
        manager.expect("WATCHDOG=1")
        with library.transaction():  # the next cycle waits for the store
            eventually(lambda: manager.is_silent(2))
            assert library.metric("enricher_backlog_books") is not None  # it is stuck, not dead
        manager.expect("WATCHDOG=1")


def test_the_watchdog_of_another_process_is_left_alone(monkeypatch):
    monkeypatch.setenv("WATCHDOG_USEC", "2500000")
    monkeypatch.setenv("WATCHDOG_PID", str(os.getpid()))
    assert systemd.watchdog_seconds() == 2.5
    monkeypatch.setenv("WATCHDOG_PID", str(os.getppid()))
    assert systemd.watchdog_seconds() is None


def test_it_waits_for_a_model_switches_to_a_new_one_and_refuses_a_damaged_one(
    library, books, small_model, small_model_folder, other_model_folder, tmp_path, cli
):
    library.config.current_model.unlink()
    library.put(books)
    damaged = shutil.copytree(small_model_folder, tmp_path / "damaged")
    array = max(damaged.glob("*.npy"), key=lambda path: path.stat().st_size)
    array.write_bytes(harmed := array.read_bytes()[:-8])
    with library.daemon():
        assert "train" in library.await_log("step failed", kind="model")["error"]
        library.use_model(small_model_folder)
        library.await_log("cycle done", enriched=len(books))
        assert library.metric("enricher_model_info", version=small_model.version, scorer="bookgraph") == 1
        library.use_model(other_model_folder)
        eventually(lambda: library.query("SELECT DISTINCT model FROM books") == [("other",)])
        library.use_model(damaged)
        assert "damaged" in library.await_log("model refused", still_using="other")["error"]
        assert library.metric("enricher_model_info", version="other") == 1
        assert library.metric("enricher_model_info", version=small_model.version) is None
    at_the_start = cli("--config", library.config_path, "run")
    assert (at_the_start.exit_code, "damaged" in at_the_start.stderr) == (1, True)
    assert array.read_bytes() == harmed


def test_a_decision_reaches_solr_and_the_metrics_without_a_cycle(solr_library, books):
    library = solr_library
    library.put(books)
    with library.daemon():
        library.await_log("cycle done")
        library.decide(books[0].id, finish=True)
        eventually(lambda: library.solr_documents()[books[0].id]["status"] == "accepted")
        assert len(library.logged("cycle done")) == 1
        assert library.metric("enricher_books_enriched_total") == len(books)
        assert library.metric("enricher_backlog_books") == 0
        assert library.metric("enricher_review_backlog_books") == len(books) - 1
        assert library.metric("enricher_acceptance_ratio", target="subjects") == 1
        assert library.metric("enricher_coverage_books", target="subjects", state="proposed") == len(books)
        assert library.metric("enricher_stage_seconds_total", stage="score") > 0
        assert library.metric("enricher_last_good_cycle_timestamp_seconds") > 0
        assert library.metric("enricher_catalogue_up", catalogue="solr") == 1


@pytest.mark.needs("setpriv")
def test_it_runs_as_an_unprivileged_user_with_only_its_own_folders_writable(library, books):
    library.put(books)
    library.configure(solr={"map_file": "state/proposals.properties"})
    cache = library.folder / "cache"
    # Kernels compiled for other tests save this one a minute.
    for source in Path(enricher.__file__).parent.rglob("__init__.py"):
        own = cache / UserProvidedCacheLocator.get_suitable_cache_subpath(str(source))
        own.mkdir(parents=True)
        for compiled in source.parent.glob("__pycache__/*.nb[ic]"):
            shutil.copy(compiled, own)
    library.config.staging.path.mkdir()
    as_user = []
    if os.geteuid() == 0:
        for folder in (cache, library.config.state, library.config.staging.path):
            for path in (folder, *folder.rglob("*")):
                os.lchown(path, NOBODY, NOBODY)
        # It may read, since the interpreter may lie in root's home folder, but it may write only what is its own.
        as_user = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
        as_user += ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search", "--securebits=+no_setuid_fixup"]
    library.log_path.touch()
    for folder in (library.folder, library.config.folder.path):
        folder.chmod(0o555)
    elsewhere = [sys.executable, "-c", f"open({str(library.folder / 'elsewhere')!r}, 'w')"]
    assert b"PermissionError" in subprocess.run([*as_user, *elsewhere], capture_output=True, check=False).stderr
    environment = {"NUMBA_CACHE_DIR": str(cache), "HOME": str(library.folder)}
    with library.daemon(command=[*as_user, *COMMAND], environment=environment):
        library.await_log("cycle done", enriched=len(books))
        page = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(library.logged("serving")[0]["review"])
        assert b"password" in page.read()
    assert library.config.store_path.stat().st_uid != 0
    assert len(library.consistent()) == len(books)


def test_only_the_cycles_give_way_to_other_threads(library, books):
    library.put(books[:3])
    library.process = library.start()
    try:
        library.await_log("cycle done")
        threads = Path(f"/proc/{library.process.pid}/task").iterdir()
        assert os.getpriority(os.PRIO_PROCESS, library.process.pid) == os.nice(0)
        assert max(os.getpriority(os.PRIO_PROCESS, int(thread.name)) for thread in threads) == min(os.nice(0) + 10, 19)
    finally:
        library.process.kill()
