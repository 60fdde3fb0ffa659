import queue
import threading

import grpc

from fgws_pipelines.runners import _reporting_deaths


def failing_thread(name, error, after=None):
    def fail():
        if after:
            after.wait()
        raise error

    thread = threading.Thread(target=fail, name=name)
    thread.start()
    return thread


def test_a_connection_lost_after_a_death_was_reported_prints_no_traceback(monkeypatch):
    printed, outcomes, reported = [], queue.SimpleQueue(), threading.Event()
    monkeypatch.setattr(threading, "excepthook", lambda failure: printed.append(failure.thread.name))
    bystander = failing_thread("the user's own", grpc.RpcError(), reported)
    with _reporting_deaths(outcomes):
        reader = failing_thread("beam_control_read", grpc.RpcError(), reported)
        failing_thread("run_worker", RuntimeError("killed")).join()
    reported.set()
    reader.join()
    bystander.join()
    assert "a worker died" in str(outcomes.get_nowait())
    assert printed == ["the user's own"]
