"""An output that replaces another is open to the same people, also while it is made."""

import os
import stat

import pytest

from fgws_attacks.hardening.workspace import workspace
from fgws_attacks.reporting.journal import Journal
from fgws_detect.files import stores
from fgws_pipelines.job import run


@pytest.fixture(autouse=True)
def _open_umask():
    usual = os.umask(0o022)
    yield
    os.umask(usual)


def mode(path):
    return stat.S_IMODE(os.stat(path).st_mode)


def modes(folder):
    return {mode(path) for path in folder.iterdir()}


def test_a_saved_detector_keeps_its_modes_and_a_new_file_takes_them(guard, tmp_path):
    guard.detector.save(folder := tmp_path / "guard")
    assert (mode(folder), modes(folder)) == (0o755, {0o644})
    folder.chmod(0o700)
    for path in folder.iterdir():
        path.chmod(0o600)
    guard.detector.save(folder, bundle_model=True)
    assert (folder / "model.joblib").exists()
    assert (mode(folder), modes(folder)) == (0o700, {0o600})


def test_a_partial_file_is_never_more_open_than_its_target(tmp_path, monkeypatch):
    (out := tmp_path / "out.csv").touch(0o640)
    first, chmod = [], os.chmod
    monkeypatch.setattr(os, "chmod", lambda path, new, **_: (first.append(mode(path)), chmod(path, new)))
    with stores.atomic_file(out):
        assert modes(tmp_path) == {0o640}
    assert (first, mode(out)) == ([0o600], 0o640)


def test_a_group_that_cannot_be_kept_gives_its_rights_to_no_other(tmp_path, monkeypatch):
    (out := tmp_path / "out.csv").touch(0o640)
    real, asked = os.stat, []

    def with_another_group(path, **options):
        found = real(path, **options)
        return os.stat_result([*found[:5], 54321, *found[6:]]) if os.fspath(path) == str(out) else found

    def refuse(path, owner, group):
        asked.append(group)
        raise PermissionError

    with monkeypatch.context() as patch:
        patch.setattr(os, "stat", with_another_group)
        patch.setattr(os, "chown", refuse)
        with stores.atomic_file(out):
            pass
    assert (set(asked), mode(out)) == ({54321}, 0o600)


def test_the_jobs_shards_keep_their_modes_and_its_staging_is_closed(guard, fgws_beam, tmp_path, monkeypatch):
    (out := tmp_path / "out").mkdir()
    for name in ("_SUCCESS", "fgws-00000-of-00001.jsonl"):
        (out / name).touch(0o600)
    launch, staging = run.launch, []
    monkeypatch.setattr(
        run,
        "launch",
        lambda plan, options: (staging.append(mode(plan.staging.folder)), launch(plan, options)),
    )
    assert fgws_beam(guard.csv, "--shard-rows", 50).rows == guard.expected
    assert (staging, modes(out)) == ([0o700], {0o600})


def test_an_attacks_journal_is_as_closed_as_its_output(guard, fgws, tmp_path, monkeypatch):
    (out := tmp_path / "out.csv").touch(0o600)
    finish, seen = Journal.finish, []
    monkeypatch.setattr(Journal, "finish", lambda journal: (seen.append(modes(tmp_path)), finish(journal)))
    fgws("attack", guard.csv, "--model", guard.model, "--limit", 1, "--budget", 5, "--out", out)
    assert seen == [{0o600}]


def test_a_trained_model_keeps_the_mode_of_the_empty_folder_made_for_it(tmp_path):
    (out := tmp_path / "model").mkdir(0o700)
    with workspace(out) as folder:
        (folder / "final").mkdir()
        assert mode(folder) == 0o700
    assert mode(out) == 0o700
