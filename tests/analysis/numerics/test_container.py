import math

import pytest

from amoeboid.analysis.numerics.container import allowed_bytes, allowed_cores

UNLIMITED_IN_VERSION_1 = 9223372036854771712


@pytest.mark.parametrize(
    ("groups", "files", "limits"),
    [
        (None, {}, (math.inf, math.inf)),
        ("0::/", {"memory.max": "max", "cpu.max": "max 100000"}, (math.inf, math.inf)),
        ("0::/", {"memory.max": 2**31, "cpu.max": "150000 100000"}, (2**31, 1.5)),
        ("0::/job/step", {"job/memory.max": 2**30, "job/step/memory.max": "max"}, (2**30, math.inf)),
        (
            "4:memory:/docker/a1\n2:cpu,cpuacct:/docker/a1\n0::/",
            {
                "memory/memory.limit_in_bytes": 2**29,
                "cpu,cpuacct/cpu.cfs_quota_us": 200000,
                "cpu,cpuacct/cpu.cfs_period_us": 100000,
            },
            (2**29, 2),
        ),
        (
            "4:memory:/\n1:cpu:/",
            {
                "memory/memory.limit_in_bytes": UNLIMITED_IN_VERSION_1,
                "cpu/cpu.cfs_quota_us": -1,
                "cpu/cpu.cfs_period_us": 100000,
            },
            (UNLIMITED_IN_VERSION_1, math.inf),
        ),
    ],
)
def test_limits_are_found_in_either_version_and_in_the_groups_above(tmp_path, groups, files, limits):
    written = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (written | ({"proc/self/cgroup": groups} if groups else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n", encoding="ascii")
    assert (allowed_bytes(tmp_path), allowed_cores(tmp_path)) == limits
