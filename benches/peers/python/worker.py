"""Serves one peer to the comparison: `python worker.py MODULE`.

MODULE defines `run(size, clock) -> Answer`, with its timed part inside `with clock:`.
"""

import importlib
import sys

from measure import Clock


def main() -> None:
    replies, sys.stdout = sys.stdout, sys.stderr  # A library's chatter is no reply.
    run = importlib.import_module(sys.argv[1]).run
    for request in sys.stdin:
        clock = Clock()
        numbers = [float(x) for figure in run(int(request), clock) for x in figure]
        print(clock.seconds, *numbers, file=replies, flush=True)


if __name__ == "__main__":
    main()
