"""The daemon's life: start, reload on SIGHUP, stop on SIGTERM or SIGINT."""

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from queue import SimpleQueue
from threading import Timer

import structlog

from enricher import metrics
from enricher.config.file import Config, read_config
from enricher.daemon import systemd
from enricher.daemon.gauges import serving_metrics
from enricher.daemon.logs import configure_logging
from enricher.daemon.models import ModelInUse
from enricher.daemon.ownership import owned_store
from enricher.daemon.schedule import Schedule, Work
from enricher.enrichment.cycle import Enrichment
from enricher.errors import ConfigError, EnricherError
from enricher.model.model import Model
from enricher.store.database import Store
from enricher.web.server import serving

log = structlog.get_logger()
_STOP_PATIENCE = 5  # seconds


def run_daemon(config: Config, on_ready: Callable[[], None] | None = None, config_path: Path | None = None) -> None:
    """In the main thread, until a signal ends it. `on_ready` is called after the first cycle."""
    configure_logging(config.daemon)
    with _signals() as received, owned_store(config) as store, ExitStack() as servers:
        schedule = Schedule(Work(Enrichment(config, store), ModelInUse(config)), on_ready)
        _serve(servers, config, store, schedule)
        schedule.start()
        try:
            systemd.notify("READY=1")
            while received.get() == signal.SIGHUP:
                systemd.notify_reloading()
                if config_path:
                    _reload(config_path, servers, store, schedule)
                systemd.notify("READY=1")
        finally:
            systemd.notify("STOPPING=1")
            log.info("stopping")
            with _within_patience():
                schedule.stop()


@contextmanager
def _signals() -> Iterator[SimpleQueue[int]]:
    received: SimpleQueue[int] = SimpleQueue()  # safe to fill from a handler
    former = {
        number: signal.signal(number, lambda number, _: received.put(number))
        for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield received
    finally:
        for number, handler in former.items():
            signal.signal(number, handler)


def _serve(servers: ExitStack, config: Config, store: Store, schedule: Schedule) -> None:
    def model() -> Model | None:
        scoring = schedule.work.models.scoring
        return scoring.model if scoring else None

    addresses = {"review": servers.enter_context(serving(config, store, model, schedule.deliver_soon))}
    if config.metrics.enabled:
        servers.enter_context(serving_metrics(config, store, lambda: schedule.work.models.scoring))
        addresses["metrics"] = f"http://{config.metrics.host}:{config.metrics.port}/metrics"
    log.info("serving", **addresses)


def _reload(path: Path, servers: ExitStack, store: Store, schedule: Schedule) -> None:
    """All of the new settings, or none."""
    former = schedule.work.enrichment.config
    try:
        config = read_config(path)
        if config.state != former.state:
            raise ConfigError("state: changing it needs a restart")
        work = Work(Enrichment(config, store), ModelInUse(config, schedule.work.models))
        if config != former:
            servers.close()
            try:
                _serve(servers, config, store, schedule)
            except (EnricherError, OSError):
                servers.close()
                _serve(servers, former, store, schedule)
                raise
    except (EnricherError, OSError) as error:
        metrics.errors.labels("config").inc()
        log.error("reload refused: the former settings stay", error=str(error))
        return
    configure_logging(config.daemon)
    metrics.output_up.clear()
    metrics.catalogue_up.clear()
    schedule.replace(work)
    log.info("settings reloaded")


@contextmanager
def _within_patience() -> Iterator[None]:
    """A request to a hanging Solr cannot be interrupted. To end without it is safe, as even being killed is."""

    def give_up() -> None:
        log.warning("stopped without waiting for the step under way")
        os._exit(0)

    timer = Timer(_STOP_PATIENCE, give_up)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
