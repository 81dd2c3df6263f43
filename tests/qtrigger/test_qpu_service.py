"""The real client against a stand-in for its service. No test here can reach a network."""

import logging
import os
import shutil
import traceback
from functools import cache

import ibm_stand_in
import numpy as np
import pytest
from click.testing import CliRunner
from ibm_stand_in import INSTANCES, NAME, TOKEN, StandIn
from small_triggers import features, small_trigger
from urllib3.exceptions import NewConnectionError

from qtrigger.cli.qpu import command
from qtrigger.core.errors import InputError, ToolError
from qtrigger.qpu import collecting, sending, submitting
from qtrigger.qpu.collecting import qpu_collect
from qtrigger.qpu.results import device_scores
from qtrigger.qpu.runs import DeviceRun
from qtrigger.quantum.devices import transpiling
from qtrigger.quantum.devices.base import Queued
from support import contents


@pytest.fixture(scope="module")
def trigger(tmp_path_factory):
    return small_trigger("qae", tmp_path_factory.mktemp("trigger"))


@pytest.fixture(autouse=True)
def service(monkeypatch, tmp_path_factory):
    monkeypatch.setattr(Queued, "settling_seconds", 0)
    monkeypatch.setattr(transpiling, "_ATTEMPTS", 1)
    return StandIn(monkeypatch, tmp_path_factory.mktemp("home"))


@pytest.fixture
def submit(trigger, tmp_path):
    """Two jobs, of two events and of one."""
    usual = {"backend": NAME, "shots": 20, "job_circuits": 2, "mitigation": "none", "confirm": True}
    return lambda out=tmp_path, events=3, **settings: submitting.qpu_submit(
        trigger, features(events), out, **usual | settings
    )


def sizes(service):
    return sorted(len(job["pubs"][0][1]) for job in service.jobs)


def test_mitigation_undoes_the_misreadings_of_the_qubits_that_were_used(submit, tmp_path):
    submit(events=12, shots=20_000, job_circuits=None, mitigation=None)
    scores = qpu_collect(tmp_path).scores
    assert (
        np.abs(scores["device"] - scores["ideal"]).max() < 0.025 < np.abs(scores["unmitigated"] - scores["ideal"]).max()
    )
    assert np.mean((scores["low"] < scores["ideal"]) & (scores["ideal"] < scores["high"])) > 0.8


def test_jobs_keep_to_the_limit_and_only_the_quoted_ones_are_sent_after_consent(submit, service, tmp_path):
    quotes, settings = [], {"events": 25, "shots": 500_000, "job_circuits": None, "mitigation": "readout"}
    with pytest.raises(InputError, match="not confirmed"):
        submit(confirm=quotes.append, **settings)
    assert submit(dry_run=True, **settings).quote == quotes[0]
    assert (service.jobs, contents(tmp_path)) == ([], {})
    submit(**settings)
    executions = [sum(len(rows) * shots for _, rows, shots in job["pubs"]) for job in service.jobs]
    assert executions == [10**7, 10**7, 45 * 10**5]
    assert (quotes[0].jobs, quotes[0].shots) == (3, sum(executions))
    # A shot is mostly the 250 microseconds of rest after it.
    assert 250e-6 < quotes[0].seconds / sum(executions) < 270e-6


def test_the_command_pays_only_with_yes(trigger, service, tmp_path):
    np.save(tmp_path / "events.npy", features(3))
    words = list(
        map(str, ["submit", trigger.folder, tmp_path / "events.npy", "--backend", NAME, "--out", tmp_path / "run"])
    )
    assert "Pass --yes" in str(CliRunner().invoke(command, words, input="y\n").exception)
    assert not service.jobs
    assert "1 queued" in CliRunner().invoke(command, [*words, "--yes"]).stdout
    service.status = "Queued"
    assert CliRunner().invoke(command, ["collect", str(tmp_path / "run")]).exit_code == 3


def test_after_a_kill_at_any_point_each_job_is_sent_once(submit, service, tmp_path, monkeypatch):
    monkeypatch.setattr(submitting, "open_device", cache(submitting.open_device))
    run, moments = tmp_path / "run", {}

    def keep(*ignored):
        """What a kill would leave now, with no cleaning up."""
        copy = shutil.copytree(run, tmp_path / f"killed{len(list(tmp_path.iterdir()))}")
        moments[repr([sorted(contents(copy).items()), len(service.jobs)])] = copy, list(service.jobs)

    with monkeypatch.context() as watching:
        watching.setattr(os, "fsync", keep)
        watching.setattr(service, "on_post", lambda take: (keep(), take(), keep())[1])
        submit(run)
        assert submit(run).jobs == {"done": 2}
    wanted = device_scores(DeviceRun.open(run), "none").value
    assert len(moments) >= 18
    for folder, service.jobs in moments.values():
        submit(folder)
        assert (submit(folder).jobs, sizes(service)) == ({"done": 2}, [1, 2])
        assert np.array_equal(device_scores(DeviceRun.open(folder), "none").value, wanted)


def raising(error):
    raise error


@pytest.mark.parametrize(
    ("taken", "fault"),
    [
        (False, lambda: raising(NewConnectionError(None, "refused"))),
        (False, lambda: (403, {})),
        (True, lambda: raising(ConnectionResetError())),
        (True, lambda: (504, {})),
    ],
    ids=["no connection", "refused", "answer lost", "gateway timeout"],
)
def test_a_lost_connection_repeats_nothing(taken, fault, submit, service):
    service.on_post = lambda take: (taken and take(), fault())[1] if service.jobs else take()
    with pytest.raises(ToolError, match="Run the same command again"):
        submit()
    service.on_post = lambda take: take()
    assert (submit().quote.jobs, sizes(service)) == (0 if taken else 1, [1, 2])


def test_a_job_that_the_service_lists_late_is_waited_for(submit, service, monkeypatch):
    late = []
    service.on_post = lambda take: (late.append(take), raising(ConnectionResetError()))
    with pytest.raises(InputError):
        submit()
    service.on_post = lambda take: take()
    monkeypatch.setattr(Queued, "settling_seconds", 60)
    monkeypatch.setattr(sending.time, "sleep", lambda seconds: late.pop()())
    submit()
    assert (late, sizes(service)) == ([], [1, 2])


def test_collect_waits_and_never_sends_and_only_a_failed_job_is_sent_again(submit, service, tmp_path, monkeypatch):
    service.status = "Queued"
    submit()
    assert submit().quote.jobs == 0
    service.jobs[0]["state"] = {"status": "Failed", "reason": "the fridge warmed up", "reason_code": 1517}
    monkeypatch.setattr(collecting.time, "sleep", lambda seconds: setattr(service, "status", "Completed"))
    part = qpu_collect(tmp_path, wait=True)
    assert (part.complete, np.isnan(part.scores["device"]).tolist()) == (False, [True, True, False])
    assert "the fridge warmed up" in part.report["failures"]["0"]
    with pytest.raises(InputError, match=r"1 job \(1 tried before\)"):
        submit(confirm=False)
    assert sizes(service) == [1, 2]
    submit()
    assert (submit().jobs, sizes(service)) == ({"done": 2}, [1, 2, 2])


def test_a_service_of_another_api_version_takes_nothing(submit, service, monkeypatch):
    monkeypatch.setattr(ibm_stand_in, "API_VERSION", "2025-05-01")
    with pytest.raises(ToolError, match="listed no devices"):
        submit()
    assert not service.jobs


def test_jobs_that_an_earlier_client_sent_are_fetched_alike_and_not_sent_again(submit, service, tmp_path):
    submit(tmp_path / "new")
    submit(tmp_path / "old")
    for job in service.jobs[2:]:
        job["program_id"] = "sampler"
    assert (submit(tmp_path / "old").jobs, len(service.jobs)) == ({"done": 2}, 4)
    np.testing.assert_array_equal(*(qpu_collect(tmp_path / run).scores["device"] for run in ("new", "old")))


def test_a_retired_devices_jobs_are_still_collected_and_a_new_run_is_told_the_live_ones(submit, service, tmp_path):
    submit(tmp_path / "run")
    service.devices = ["ibm_successor"]
    assert qpu_collect(tmp_path / "run").complete
    with pytest.raises(InputError, match=r"may be retired\. It has ibm_successor"):
        submit(tmp_path / "new")


def test_a_second_submitter_is_turned_away(submit, service):
    def meanwhile(take):
        with pytest.raises(InputError, match="another qtrigger is writing"):
            submit()
        return take()

    service.on_post = meanwhile
    submit()
    assert sizes(service) == [1, 2]


def test_another_instance_which_cannot_see_the_jobs_cannot_resume(submit, service, tmp_path, monkeypatch):
    submit()
    monkeypatch.setenv("QISKIT_IBM_INSTANCE", INSTANCES[1])
    for attempt in (submit, lambda: qpu_collect(tmp_path)):
        with pytest.raises(InputError, match="account"):
            attempt()
    monkeypatch.delenv("QISKIT_IBM_TOKEN")
    with pytest.raises(InputError, match="save_account"):
        submit()
    assert sizes(service) == [1, 2]


def test_credentials_reach_no_file_log_or_error_even_if_the_service_quotes_them(submit, service, tmp_path, caplog):
    caplog.set_level(logging.DEBUG, "qtrigger")
    quoted = f"no access for {TOKEN} with {service.bearer}"
    submit()
    service.jobs[0]["state"] = {"status": "Failed", "reason": quoted}
    service.on_post = lambda take: (403, {"errors": [{"message": quoted}]})
    with pytest.raises(InputError, match="no access for") as raised:
        submit()
    written = b"".join(contents(tmp_path).values()).decode("latin-1")
    assert "no access for" in written
    for secret in (TOKEN, service.bearer, INSTANCES[0]):
        assert secret not in written + caplog.text + "".join(traceback.format_exception(raised.value))
