"""The program of `LocalRunner`'s worker processes: Beam's own, but quiet, and ending with its pipeline."""

import logging
import os
import sys
import threading
import time


def _end_with(parent: int, folder: str) -> None:
    while os.getppid() == parent and os.path.exists(folder):
        time.sleep(0.5)
    os._exit(0)  # Beam would report any other status as one more death.


def _log_failure(failure: threading.ExceptHookArgs) -> None:
    logging.getLogger(__name__).error("a thread of the worker failed", exc_info=failure.exc_value)


def main() -> None:
    # Records go to the launcher in any case. Without a handler, importing Beam adds one that prints them too.
    logging.getLogger().addHandler(logging.NullHandler())
    threading.excepthook = _log_failure
    threading.Thread(target=_end_with, args=(os.getppid(), sys.argv.pop()), daemon=True).start()
    from apache_beam.runners.worker import sdk_worker_main

    sdk_worker_main.main(sys.argv)


if __name__ == "__main__":
    main()
