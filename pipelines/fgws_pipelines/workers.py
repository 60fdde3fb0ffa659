"""Loading something once for each worker process or machine, and giving it its share of the cores."""

import os
import sys
import threading
import uuid
from collections import OrderedDict
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from apache_beam.options.value_provider import RuntimeValueProvider
from apache_beam.utils.multi_process_shared import MultiProcessShared
from threadpoolctl import threadpool_limits

T = TypeVar("T")

# Beam's own `Shared` keeps one object alive in a process, so two of our stages would evict each other.
_KEPT_ALIVE = 8
_loaded: OrderedDict[str, Any] = OrderedDict()
_lock = threading.Lock()


class Once(Generic[T]):
    """A picklable handle. All of its copies in a process, or on a machine, get the same object."""

    def __init__(self, build: Callable[[], T], *, per_machine: bool = False, threads: int | None = None):
        self._build, self._per_machine, self._threads = build, per_machine, threads
        self._key = f"fgws-{uuid.uuid4().hex}"

    def get(self) -> T:
        with _lock:
            if self._key not in _loaded:
                _loaded[self._key] = self._acquire()
                if len(_loaded) > _KEPT_ALIVE:
                    _loaded.popitem(last=False)
            _loaded.move_to_end(self._key)
            return _loaded[self._key]

    def _acquire(self) -> T:
        if self._per_machine:
            shared = MultiProcessShared(lambda: with_threads(self._build, self._threads), tag=self._key)
            return shared.acquire()
        return with_threads(self._build, self._threads or worker_threads())


def with_threads(build: Callable[[], T], threads: int | None) -> T:
    """Build, then limit the threads: building is what imports torch and the BLAS libraries."""
    built = build()
    if threads is not None:
        threadpool_limits(threads)
        if torch := sys.modules.get("torch"):
            torch.set_num_threads(threads)
    return built


def worker_threads() -> int | None:
    """This process's share of the cores, or None if it may use them all or the user has set a number."""
    if "OMP_NUM_THREADS" in os.environ:
        return None
    if distributed := sys.modules.get("distributed"):
        try:
            return distributed.get_worker().state.nthreads
        except ValueError:
            pass
    if "CONTROL_API_SERVICE_DESCRIPTOR" not in os.environ:  # set for every Beam worker process
        return None
    options = RuntimeValueProvider.runtime_options or {}
    if options.get("direct_running_mode") == "multi_processing":
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        return max(1, cores // (int(options.get("direct_num_workers", 1)) or cores))
    # Clusters start a process for each core or slot, unless Dataflow is told otherwise. The plain FnApiRunner
    # tells its workers nothing, and one thread each is the safe guess.
    return None if "no_use_multiple_sdk_containers" in (options.get("experiments") or ()) else 1
