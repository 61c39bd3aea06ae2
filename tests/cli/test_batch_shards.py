"""Several processes that share one destination."""

import os
import shutil
import subprocess

import pytest
from batches import assert_inverted, batch, numbered, plant, stable_hash, start
from support import PROGRAM


@pytest.fixture(autouse=True)
def no_scheduler(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("SLURM_", "OMPI_COMM", "PMI_", "MV2_")):
            monkeypatch.delenv(name)


def array(task, first, last, count, step=1):
    values = {"ID": task, "MIN": first, "MAX": last, "COUNT": count, "STEP": step}
    return {f"SLURM_ARRAY_TASK_{name}": str(value) for name, value in values.items()}


SCRIPT = {"SLURM_JOB_ID": "7", "SLURM_PROCID": "0", "SLURM_NTASKS": "4"}
SRUN = SCRIPT | {"SLURM_PROCID": "2", "SLURM_STEP_NUM_TASKS": "3"}


def test_shards_follow_the_documented_hash(gf):
    names = plant(gf.dir / "src", numbered(20))
    for index in range(3):
        share = {name for name in names if stable_hash(name) % 3 == index}
        assert batch(gf, "--shard", f"{index}/3") == {"done": share}


def test_shards_run_together_and_another_count_skips_their_work(gf):
    pictures = plant(gf.dir / "src", numbered(60))
    shards = [start(gf, "invert", "src", "dst", "--shard", f"{i}/4") for i in range(4)]
    assert [shard.communicate() for shard in shards] == [(b"", b"")] * 4
    assert_inverted(gf.dir / "dst", pictures)
    assert [set(batch(gf, "--shard", f"{i}/3")) for i in range(3)] == [{"skipped"}] * 3


def test_shards_run_together_in_place(gf):
    pictures = plant(gf.dir / "src", numbered(30))
    for _ in range(2):
        shards = [
            start(gf, "invert", "src", "src", "--in-place", f"--shard={i}/3") for i in range(3)
        ]
        assert [shard.communicate() for shard in shards] == [(b"", b"")] * 3
        assert_inverted(gf.dir / "src", pictures)


@pytest.mark.parametrize(
    ("env", "shard"),
    [
        (SRUN, "2/3"),
        ({"SLURM_PROCID": "1", "SLURM_NTASKS": "2"}, "1/2"),
        ({"PMI_RANK": "1", "PMI_SIZE": "5"}, "1/5"),
        (SRUN | {"OMPI_COMM_WORLD_RANK": "7", "OMPI_COMM_WORLD_SIZE": "8"}, "7/8"),
        (SCRIPT | array(4, 1, 4, 4), "3/4"),
        (array(30, 10, 40, 4, step=10), "2/4"),
        (array(3, 3, 3, 1), "0/1"),
        (array(7, 2, 7, 2), "1/2"),
        (SRUN | array(2, 1, 4, 4), "5/12"),
    ],
)
def test_auto(gf, env, shard):
    (gf.dir / "src").mkdir()
    done = gf.run("batch", "invert", "src", "dst", "--shard", "auto", "-v", env=env)
    assert f"gpufilter: shard {shard}\n" in done.stderr.decode()


@pytest.mark.parametrize(
    ("env", "words"),
    [
        ({}, "give I/N"),
        (SCRIPT, "give I/N"),
        (array(2, 1, 7, 3), "a list with gaps"),
        ({"SLURM_ARRAY_TASK_ID": "1"}, "SLURM_ARRAY_TASK_MIN is not set"),
        ({"PMI_RANK": "2", "PMI_SIZE": "2"}, "must be less"),
        ({"PMI_RANK": "x", "PMI_SIZE": "2"}, "whole number"),
    ],
)
def test_auto_never_guesses(gf, env, words):
    assert words in gf.fails("batch", "invert", "src", "dst", "--shard", "auto", env=env)


def test_auto_is_never_implied(gf):
    names = plant(gf.dir / "src", numbered(9))
    assert batch(gf, env=SRUN) == {"done": set(names)}


def test_open_mpi(gf):
    mpirun = shutil.which("mpirun.openmpi")
    if not mpirun:
        pytest.skip("Open MPI is not installed")
    pictures = plant(gf.dir / "src", numbered(30))
    launcher = [mpirun, "-n", "3", "--oversubscribe", "--allow-run-as-root"]
    launcher += ["--mca", "oob_tcp_if_include", "lo", "--mca", "plm", "isolated"]
    command = [PROGRAM, "batch", "invert", "src", "dst", "--shard", "auto", "--json"]
    done = subprocess.run(launcher + command, cwd=gf.dir, capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count(b'"done"') == done.stdout.count(b"\n") == 30
    assert len(list((gf.dir / "dst/.gpufilter").iterdir())) == 3
    assert_inverted(gf.dir / "dst", pictures)
    assert batch(gf) == {"skipped": set(pictures)}
