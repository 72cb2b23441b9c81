"""The embedded broker."""

import gc
import multiprocessing
import sqlite3
from contextlib import closing

from justright.dispatch import Dispatcher
from tests.support.service import settings_from

PROCESSES, HOMES = 3, 8


def wake_in_each(homes, together):
    for home in homes:
        together.wait(60)
        Dispatcher(settings_from({"JUSTRIGHT_HOME": str(home)})).wake(["task"])


def test_processes_that_start_together_on_a_new_home_lose_no_wake_up(tmp_path):
    context = multiprocessing.get_context("spawn")
    arguments = [tmp_path / str(number) for number in range(HOMES)], context.Barrier(PROCESSES)
    processes = [context.Process(target=wake_in_each, args=arguments) for _ in range(PROCESSES)]
    for process in processes:
        process.start()
    for process in processes:
        process.join()

    for home in arguments[0]:
        with closing(sqlite3.connect(home / "broker.db")) as broker:
            assert broker.execute("SELECT count(*) FROM kombu_message").fetchone() == (PROCESSES,)


def test_pings_and_wake_ups_keep_no_connection(tmp_path):
    dispatcher = Dispatcher(settings_from({"JUSTRIGHT_HOME": str(tmp_path)}))
    with dispatcher.celery.connection_for_write() as connection:
        pool = connection.default_channel.session.bind.pool

    gc.disable()  # which on an idle server may not run for hours
    try:
        for _ in range(3):
            dispatcher.ping()
            dispatcher.wake(["task"])
        assert pool.checkedout() == 0
    finally:
        gc.enable()
