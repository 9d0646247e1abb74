"""A cgroup's CPU quota, read from stand-ins for the kernel's files."""

import h5py
import pytest
from pytest import approx

from support.harness import call

PRIVATE_MOUNTS = ["unshare", "--map-root-user", "--mount"]
MOUNT = 'mount --bind {}; exec "$@"'


@pytest.mark.parametrize("groups, files, later", [
    ("0::/job/step", {"job/cpu.stat": "nr_throttled 3\nthrottled_usec 7000000",
                      "job/cpu.max": "50000 100000", "job/step/cpu.max": "max 100000"},
     "throttled_usec 7400000"),
    ("3:cpu,cpuacct:/job/step\n0::/", {
        "cpu/job/cpu.stat": "throttled_time 7000000000", "cpu/job/cpu.cfs_quota_us": 50000,
        "cpu/job/cpu.cfs_period_us": 100000, "cpu/job/step/cpu.cfs_quota_us": -1},
     "throttled_time 7400000000"),
], ids=["version 2", "version 1"])
def test_the_tightest_quota_and_its_throttling_in_the_window(headroom, groups, files, later):
    if call([*PRIVATE_MOUNTS, "true"], status=None).returncode:
        pytest.skip("needs a private mount namespace")
    (headroom.folder / "cgroup").write_text(groups + "\n")
    for name, content in files.items():
        (headroom.folder / "groups" / name).parent.mkdir(parents=True, exist_ok=True)
        (headroom.folder / "groups" / name).write_text(f"{content}\n")
    throttle = f"print('{later}', file=open('groups/{next(iter(files))}', 'w'), flush=True)"
    output = headroom.new_name()
    call([*PRIVATE_MOUNTS, "sh", "-ec", MOUNT.format("groups /sys/fs/cgroup"), "sh",
          *headroom.launcher(output), "sh", "-ec", MOUNT.format("cgroup /proc/$$/cgroup"), "sh",
          "/usr/bin/python3", "-c", throttle], cwd=headroom.folder)
    with h5py.File(output) as profile:
        rank = profile["ranks"][0]
    assert (rank["cpu_quota"], rank["throttled_s"]) == approx((0.5, 0.4))
