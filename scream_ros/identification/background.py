"""Identification in a process of its own.

A thread would hold the interpreter's lock for milliseconds at a time, and the control loop would
wait for it. The thread here only waits on the child's pipes.
"""

import os
import pickle
import subprocess
import sys
import threading

from scream_ros.identification.fitting import Identification
from scream_ros.identification.pipeline import identify


class BackgroundFit:
    """Starts `identify(*arguments)`. `result` is None until it ends; a crash is a rejection."""

    def __init__(self, *arguments: object) -> None:
        self.result: Identification | None = None
        self._child: subprocess.Popen[bytes] | None = None
        self._cancelled = False
        self._thread = threading.Thread(target=self._run, args=arguments, daemon=True)
        self._thread.start()

    def close(self) -> None:
        """End the child, if it is still at work."""
        self._cancelled = True
        if self._child is not None:
            self._child.kill()
        self._thread.join()

    def _run(self, *arguments: object) -> None:
        environment = {
            **os.environ,
            "PYTHONPATH": os.pathsep.join(sys.path),
            "OPENBLAS_NUM_THREADS": "1",
        }
        try:
            with subprocess.Popen(
                [sys.executable, "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=environment,
            ) as child:
                self._child = child
                if self._cancelled:
                    child.kill()
                if sys.platform == "linux":  # it must not inherit a real-time priority
                    os.sched_setscheduler(child.pid, os.SCHED_BATCH, os.sched_param(0))
                output, errors = child.communicate(pickle.dumps(arguments))
            if child.returncode:
                lines = errors.decode(errors="replace").splitlines()
                raise OSError(lines[-1] if lines else f"exit status {child.returncode}")
            self.result = pickle.loads(output)
        except (OSError, pickle.UnpicklingError) as error:
            self.result = Identification(False, f"the estimator did not finish ({error})")


if __name__ == "__main__":
    os.nice(5)
    pickle.dump(identify(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
