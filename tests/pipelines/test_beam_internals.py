"""Each fact that fgws_pipelines.beam_internals takes for granted, checked against the installed Beam."""

import inspect
import re

import apache_beam as beam
import grpc
import psutil
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners.portability import local_job_service
from apache_beam.runners.portability.fn_api_runner import worker_handlers
from apache_beam.transforms.environments import SubprocessSDKEnvironment
from apache_beam.utils.thread_pool_executor import shared_unbounded_instance

from fgws_pipelines import LocalRunner, beam_internals


def test_beam_opens_every_port_in_the_way_that_is_redirected():
    for module in (worker_handlers.GrpcServer, local_job_service.SubprocessSdkWorker):
        source = inspect.getsource(module)
        addresses = re.findall(r"add_(?:in)?secure_port\(\s*(.*?)\)", source)
        assert set(addresses) == {repr(beam_internals.EVERY_INTERFACE)}
        assert source.count("grpc.server(") == len(addresses)


def test_such_a_port_is_on_loopback_and_grpc_is_left_as_it_was():
    usual = grpc.server
    with beam_internals.loopback_servers():
        server = grpc.server(shared_unbounded_instance())
        port = server.add_insecure_port(beam_internals.EVERY_INTERFACE)
    server.start()
    hosts = {found.laddr.ip for found in psutil.Process().net_connections() if found.laddr.port == port}
    server.stop(0)
    assert {host.removeprefix("::ffff:") for host in hosts} == {"127.0.0.1"}
    assert grpc.server is usual


def test_the_thread_that_waits_for_a_worker_has_the_known_name():
    assert f"name={beam_internals.WORKER_THREAD!r}" in inspect.getsource(
        worker_handlers.SubprocessSdkWorkerHandler
    )


def test_a_worker_process_gets_our_command_and_the_options(tmp_path):
    proto = beam.Pipeline(LocalRunner(), argv=[])
    _ = proto | beam.Impulse() | beam.Map(str)
    proto = proto.to_runner_api(default_environment=SubprocessSDKEnvironment.from_command_string("false"))
    beam_internals.set_worker_command(proto, f'echo "$PIPELINE_OPTIONS" > {tmp_path}/options')
    (environment,) = proto.components.environments.values()
    provision = beam_internals.new_provision()
    beam_internals.provide_options(provision, PipelineOptions(["--job_name=nightly"]))
    with beam_internals.loopback_servers():
        local_job_service.SubprocessSdkWorker(environment.payload, "localhost:1", provision).run()
    assert "nightly" in (tmp_path / "options").read_text()


def test_a_pipeline_is_checked_once_before_it_runs():
    calls = []
    pipeline = beam.Pipeline(runner := LocalRunner(), argv=[])
    _ = pipeline | beam.Impulse()
    for _ in range(2):
        beam_internals.check_before_running(runner, calls.append)
    pipeline.run()
    assert [type(seen) for seen in calls] == [beam.Pipeline]
