"""The program of `LocalRunner`'s worker processes: Beam's own, but quiet, and ending with its launcher."""

import logging
import os
import sys
import threading
import time


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _log_failure(failure: threading.ExceptHookArgs) -> None:
    logging.getLogger(__name__).error("a thread of the worker failed", exc_info=failure.exc_value)


def main() -> None:
    # Records go to the launcher in any case. Without a handler, importing Beam adds one that prints them too.
    logging.getLogger().addHandler(logging.NullHandler())
    threading.excepthook = _log_failure
    threading.Thread(target=_end_with, args=(os.getppid(),), daemon=True).start()
    from apache_beam.runners.worker import sdk_worker_main

    sdk_worker_main.main(sys.argv)


if __name__ == "__main__":
    main()
