"""The process that runs one call, and ends. It is a script, and imports nothing of the gateway.

    python -I -S child.py FOLDER_OF_MINI_RACER MEGABYTES

It says "ready", reads a job, and then writes lines of JSON: requests to the host, each of which is answered with a
line, and last its result. V8's own limits leak (buffers escape its heap, and microtasks its timer), so the limits that
count are the kernel's and the parent's deadline.
"""

import contextlib
import json
import math
import os
import queue
import re
import resource
import signal
import sys
import threading
import time
from encodings import utf_16_le
from pathlib import Path
from typing import Any

V8_FLAGS = ("--single-threaded", "--jitless", "--disallow-code-generation-from-strings")
HEADROOM_MB = 32  # so that V8 can notice a full heap, and say so
IDLE, ASKED = 0, 1
POLL = 0.0002
FIND_ENTRY = 'typeof execute === "function" ? execute : typeof run === "function" ? run : undefined'


def say(line: str) -> None:
    sys.stdout.buffer.write(line.encode(errors="replace") + b"\n")
    sys.stdout.buffer.flush()


def listen(lines: queue.SimpleQueue[str]) -> None:
    """The pipe closes however the gateway ends, and this process ends with it."""
    for line in sys.stdin.buffer:
        lines.put(line.decode())
    os._exit(0)


def relay(mailbox: memoryview, lines: queue.SimpleQueue[str]) -> None:
    """Carry the script's requests to the parent. The mailbox is a state, a length and a UTF-16 text."""
    head, text = mailbox[:8].cast("i"), mailbox[8:]
    while True:
        time.sleep(POLL)
        if head[0] == ASKED:
            say(utf_16_le.decode(text[: head[1] * 2], "replace")[0])
            answer = utf_16_le.encode(lines.get())[0]
            text[: len(answer)], head[1] = answer, len(answer) // 2
            time.sleep(0)  # a barrier: the text has to be there before the state says so
            head[0] = IDLE


def confine(megabytes: int, seconds: float) -> None:
    """From here on the process can open no file or socket, leave no core, and grow only by `megabytes`."""
    limits = {resource.RLIMIT_CORE: 0, resource.RLIMIT_FSIZE: 0, resource.RLIMIT_NOFILE: 0}
    with contextlib.suppress(FileNotFoundError):  # only Linux has this limit to offer
        held = int(Path("/proc/self/status").read_text().partition("VmData:")[2].split()[0])
        limits[resource.RLIMIT_DATA] = (held << 10) + (megabytes + HEADROOM_MB << 20)
    for kind, limit in limits.items():
        resource.setrlimit(kind, (limit, limit))
    signal.alarm(math.ceil(seconds) + 1)  # in case the gateway is paused
    os.nice(10)  # conversations come first


def syntax_fault(report: str) -> str:
    """V8's report goes on to quote the source, which may not be stored."""
    found = re.match(r"[^\n]*?:(\d+): ([^\n]*)", report)
    return f"{found[2]} (line {found[1]})" if found else "the code cannot be read as JavaScript"


def main(library: str, megabytes: int) -> None:
    sys.path.append(library)
    from py_mini_racer import JSEvalException, MiniRacer, init_mini_racer

    init_mini_racer(flags=(*V8_FLAGS, f"--max-heap-size={megabytes}"))
    racer = MiniRacer()
    prelude: Any = racer.eval(Path(__file__).with_name("prelude.js").read_text(encoding="utf-8"))
    start, outcome, mailbox = prelude["start"], prelude["outcome"], prelude["mailbox"]
    lines: queue.SimpleQueue[str] = queue.SimpleQueue()
    threading.Thread(target=listen, args=(lines,), daemon=True).start()
    say("ready")

    job = json.loads(written := lines.get())
    if job["apis"]:
        threading.Thread(target=relay, args=(mailbox, lines), daemon=True).start()
    confine(megabytes, job["seconds"])
    try:
        load = racer.eval(f"(() => {{{job['code']}\n;return {FIND_ENTRY}}})")
    except JSEvalException as error:
        say(json.dumps({"error": syntax_fault(str(error))}))
    else:
        start(load, written)
        say(outcome())
    signal.pause()  # the parent ends it


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
