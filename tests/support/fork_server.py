"""Imports the modules and scripts that its arguments name, and then forks once for each script that it is sent.

shortcuts.py runs it by its path. It imports nothing from `tests`, which would be recorded as a model's own code.
"""

import atexit
import fcntl
import gc
import importlib
import json
import multiprocessing.util
import os
import pkgutil
import runpy
import signal
import socket
import sys
import tempfile
import threading
from pathlib import Path
from types import ModuleType

SPAWN = multiprocessing.util.spawnv_passfds
SPARES = 3  # for a sweep's models, for fixes and for vLLM's engine core. Any beyond these start cold


def send(connection, descriptors, **job):
    """`descriptors` maps each number that the job expects to the descriptor that it is to find there."""
    socket.send_fds(connection, [b"."], list(descriptors.values()))
    connection.sendall(json.dumps([list(descriptors), job]).encode() + b"\n")


def receive(connection):
    """This process ends if the sender has."""
    if not (descriptors := socket.recv_fds(connection, 1, 64)[1]):
        os._exit(0)
    with connection.makefile("rb") as lines:
        numbers, job = json.loads(lines.readline())
    return dict(zip(numbers, descriptors, strict=True)), job


def take_over(descriptors, env, cwd):
    """Become like a new process that was given these."""
    aside = {number: fcntl.fcntl(each, fcntl.F_DUPFD, max(descriptors) + 1) for number, each in descriptors.items()}
    for descriptor in descriptors.values():
        os.close(descriptor)
    for number, descriptor in aside.items():
        os.dup2(descriptor, number)
        os.close(descriptor)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    tempfile.tempdir = None
    # Forks would otherwise draw the same numbers, and code that forgot its seed would seem to repeat.
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed()
    if "torch" in sys.modules:
        sys.modules["torch"].default_generator.seed()


def serve(connection):
    usual = signal.signal(signal.SIGINT, signal.SIG_IGN)  # after Ctrl-C, pytest finds the script through this process
    while True:
        descriptors, job = receive(connection)
        if not (child := os.fork()):
            signal.signal(signal.SIGINT, usual)
            connection.close()
            run_script(descriptors, **job)
        for descriptor in descriptors.values():
            os.close(descriptor)
        connection.sendall(b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))


def run_script(descriptors, command, env, cwd, figures):
    script, loaded_from = command[1], import_folders()
    take_over(descriptors, env, cwd)
    folders = [str(Path(script).resolve().parent), *import_folders()]
    if hides_a_loaded_module(folders):
        os.execv(command[0], command)
    sys.path[:] = folders + sys.path[len(loaded_from) :]
    keep_spares(SPARES if Path(script).name == "sweep.py" or "vllm" in sys.modules else 1)
    if not figures:
        save_blank_figures()
    run_main(compile(Path(script).read_bytes(), script, "exec"), command[1:], __file__=script)


def import_folders():
    return [str(Path(folder).absolute()) for folder in os.environ.get("PYTHONPATH", "").split(os.pathsep) if folder]


def hides_a_loaded_module(folders):
    """As a copy of the package does, or a `sitecustomize`. Only a new interpreter would take it up."""
    for found in pkgutil.iter_modules(folders):
        if found.name == "sitecustomize":
            return True
        if found.name in sys.modules and found.name != "__main__":
            origin = found.module_finder.find_spec(found.name).origin
            if origin != getattr(sys.modules[found.name], "__file__", None):
                return True
    return False


def keep_spares(count):
    """Children to stand in for those that `multiprocessing` spawns. Forked now, they inherit nothing of the script."""
    spares = []
    for _ in range(count):
        ours, theirs = socket.socketpair()
        if not (child := os.fork()):
            for connection in [ours, *(connection for _, connection in spares)]:
                connection.close()
            with theirs:
                descriptors, job = receive(theirs)
            run_spawned(descriptors, **job)
        theirs.close()
        spares.append((child, ours))

    def spawn(program, arguments, kept):
        if not spares or arguments[-1] != "--multiprocessing-fork":
            return SPAWN(program, arguments, kept)
        child, connection = spares.pop()
        with connection:
            descriptors = {number: number for number in (0, 1, 2, *kept)}
            send(connection, descriptors, code=arguments[-2], env=dict(os.environ), cwd=str(Path.cwd()))
        return child

    multiprocessing.util.spawnv_passfds = spawn


def run_spawned(descriptors, code, env, cwd):
    take_over(descriptors, env, cwd)
    keep_spares(SPARES if "vllm" in sys.modules else 1)
    run_main(code, ["-c", "--multiprocessing-fork"])


def save_blank_figures():
    """Each figure is still built from its data. Laying it out and painting it is what takes the time."""
    from matplotlib.figure import Figure

    save = Figure.savefig
    Figure.savefig = lambda _, *arguments, **options: save(Figure(figsize=(0.1, 0.1)), *arguments, **options)


def run_main(code, arguments, **attributes):
    """It ends the process as Python does, but without taking every library apart."""
    main = sys.modules["__main__"] = sys.modules["__mp_main__"] = ModuleType("__main__")
    vars(main).update(attributes)
    sys.argv, status = arguments, 0
    try:
        exec(code, vars(main))
    except SystemExit as stop:
        if not isinstance(stop.code, int | None):
            raise
        status = stop.code or 0
    threading._shutdown()
    atexit._run_exitfuncs()
    gc.collect()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


if __name__ == "__main__":
    gc.disable()
    for name in sys.argv[2:]:
        runpy.run_path(name) if name.endswith(".py") else importlib.import_module(name)
    gc.freeze()
    gc.unfreeze = lambda: None  # vLLM calls it as it ends, and would then look through every library's objects
    gc.enable()
    serve(socket.socket(fileno=int(sys.argv[1])))
