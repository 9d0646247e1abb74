"""What is kept of samples' registers: addresses and counts, in bounds, and none of the data."""

import struct

import h5py
import pytest

from support.jobs import running, table_array, wait_until

TEXT, NUMBER = b"Pa55w0rd", 0x5EC2E7A1C3
SECRETS = {"SECRET_TEXT": TEXT.decode(), "SECRET_NUMBER": NUMBER}
ELEMENTS, TABLE_BYTES = 1 << 14, 8 << 20


@pytest.fixture
def program(build):
    return build("gcc -O2 -g secrets.c")


def stored_bytes(profile):
    """The file's tables, as the file itself is compressed."""
    with h5py.File(profile) as file:
        return b"".join(table[...].tobytes() for table in file.values())


def check_profile(profile):
    stored = stored_bytes(profile)
    assert TEXT not in stored and struct.pack("<Q", NUMBER)[:5] not in stored
    with h5py.File(profile) as file:
        assert "registers" not in file
        streams, ranges = file["loop_streams"][...], file["loop_ranges"][...]
        # Only the walk along the indices has single addresses. What they point at has a range.
        assert not streams["scattered"][file["loop_addresses"]["stream"]].any()
        assert 0 < file["loop_samples"]["left"].max() <= ELEMENTS
    assert not ((ranges["low"] | ranges["high"]) % 4096).any()
    assert (ranges["high"] - ranges["low"]).sum() == pytest.approx(TABLE_BYTES, rel=0.25)


def test_a_killed_job_keeps_addresses_and_no_secret(headroom, program):
    output = headroom.folder / "killed.h5"

    def spooled():
        return b"".join(path.read_bytes() for path in headroom.folder.rglob("*") if path.is_file())

    with running([*headroom.launcher(output), program, 10**9], headroom.folder, SECRETS):
        # The number could be an address, so only the resolver can tell that it is not.
        wait_until(lambda: spooled().count(struct.pack("<Q", NUMBER)[:5]) > 50)
    assert TEXT[:5] not in spooled()
    assert all(path.stat().st_mode & 0o077 == 0 for path in headroom.folder.rglob("*"))
    headroom("recover", output)
    check_profile(output)


def test_a_profile_holds_no_secret(headroom, program):
    check_profile(headroom.profile(program, 20000, env=SECRETS))


def test_it_can_be_turned_off(headroom, program):
    profile = headroom.profile(program, 4000, env={**SECRETS, "HEADROOM_REGISTERS": "no"})
    with h5py.File(profile) as file:
        assert "samples" in file and "loop_samples" not in file


def test_a_few_threads_and_ranks_stand_for_all(headroom, build):
    program = build("mpicc.openmpi -O2 -g secrets.c -DWITH_MPI")
    profile = headroom.profile(program, 5000, ranks=10, env=SECRETS)
    assert struct.pack("<Q", NUMBER)[:5] not in stored_bytes(profile)
    kept = table_array(profile, "loop_samples")
    assert {0, 9} < set(kept["rank"]) and len(set(kept["rank"])) == 8
    program = build("gcc -O2 -g -fopenmp secrets.c")
    kept = table_array(headroom.profile(program, 5000, threads=6, env=SECRETS), "loop_samples")
    assert len(set(kept["thread"])) == 4
