"""Sets of generated profiles, for `headroom scaling` and `headroom compare`."""

import json

from support.synthetic import Synthetic


def document(headroom, command, *arguments, **options):
    return json.loads(headroom(command, "--format", "json", *arguments, **options).stdout)


def notes(report):
    return " ".join(note["text"] for note in report["notes"])


def save(run, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return run.write(path)


def timed(elapsed_s, threads=1, ranks=1, **columns):
    """A run in which every thread is busy throughout."""
    run = Synthetic(**columns)
    for _ in range(ranks):
        run.rank(elapsed_s, [{}] * threads)
    return run


def serial(functions, program="/opt/app", sizes=None, off_cpu_s=0, **columns):
    """A one-thread run from {function: seconds}. A name such as libm.so.6/exp has its library."""
    run = timed(sum(functions.values()) + off_cpu_s, program=program, **columns)
    sizes = sizes or {}
    run.module(code_bytes=sizes.get("program", 10000))
    for name, seconds in functions.items():
        library, _, name = name.rpartition("/")
        module = f"/usr/lib/{library}" if library else None
        run.module(module, code_bytes=sizes.get(library, 50000))
        run.sample(run.function(name, module, size_bytes=sizes.get(name, 256)), seconds)
    return run


def repeats(folder, functions, count=5, **options):
    """Repeats of a serial run that lie evenly within 1% of the times given."""
    for repeat in range(count):
        factor = 1 + 0.02 * (repeat / (count - 1) - 0.5) if count > 1 else 1
        scaled = {name: seconds * factor for name, seconds in functions.items()}
        run = serial(scaled, **options)
        save(run, folder / f"{run.program.rpartition('/')[2]}-{repeat}.h5")
    return folder


def sweep_of(folder, times, command="./app", **columns):
    """`times` maps (ranks, threads in each) to the times of its repeats, or to the reason why a run
    failed. `command` may be a function of the layout. The files have a sweep's names."""
    for (ranks, threads), values in times.items():
        line = command(ranks, threads) if callable(command) else command
        for repeat, value in enumerate(values, 1):
            path = folder / f"ranks{ranks}-threads{threads}-run{repeat}.h5"
            if isinstance(value, str):
                fail(path, line, value)
            else:
                save(timed(value, threads, ranks, command=line, **columns), path)
    return folder


def fail(path, command, reason="exit status 1"):
    """The record of a run that should have written `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_name(f"{path.name}.failed").write_text(json.dumps(
        {"status": "failed to run", "command": command, "program": command.split()[0],
         "reason": reason}))


def side_of(folder, times, program="/opt/app", settings=None, **columns):
    """One run of `main` for each time."""
    for repeat, seconds in enumerate(times):
        run = serial({"main": seconds}, program, **columns)
        for name, value in (settings or {}).items():
            run.add("settings", name=name, value=value)
        save(run, folder / f"{program.rpartition('/')[2]}-{repeat}.h5")
    return folder
