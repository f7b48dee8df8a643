#!/usr/bin/env python3
"""Times every command and both windows, on the shipped levels and on ever larger generated ones.

    cargo build --release && benches/scaling.py [commands] [windows] [frames [LEVEL...]]
"""

import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "release"
SHIPPED = (ROOT / "levels/order.txt").read_text().split()
SCALES = (1, 10, 100)
FRONTENDS = ("teeter-2d", "teeter-3d")

# A hundred metres with most of the mechanics. `@N` is N metres into it, and `#` is its number.
BLOCK = """
checkpoint = [{ at = @4 }]
gap = [{ from = @10, to = @11.6 }]
conveyor = [{ from = @16, to = @22, speed = -1 }]
lever = [{ at = @26, signal = 'door#' }]
gate = [{ at = @29, open = 'door#' }]
platform = [{ at = @36, offset = [0, 0.3, 0] }, { at = @44, offset = [0, 6, 0], rotate = { kind = 'spin' } }, { at = @50, offset = [0, 6, 0], beat = [true, false] }, { at = @56, offset = [0, 6, 0], rotate = { kind = 'flip' } }]
box = [{ at = @36, offset = [0, 0.56, 0], size = [0.6, 0.6, 0.6] }]
plate = [{ from = @60, to = @62, signal = 'calm#' }]
laser = [{ at = @61, offset = [0, 7, 0], range = 2, on = 'not calm#' }]
kill_zone = [{ from = @68, to = @69 }]
slippery = [{ from = @74, to = @80 }]
character = [{ at = @82, to = @88 }]
cliff = [{ from = @90, to = @94 }]
sign = [{ at = @97, text = 'On you go' }]
"""


def level(scale: int) -> str:
    """At 1 it is as long as a shipped level."""
    blocks = 2 * scale
    points = [[25 * node, node % 4 // 2, 3 * (node % 3)] for node in range(4 * blocks + 2)]
    tables: dict[str, list[str]] = {}
    for block in range(blocks):
        text = re.sub(r"@([\d.]+)", lambda at: str(100 * block + float(at[1])), BLOCK)
        for name, things in re.findall(r"^(\w+) = \[(.*)\]$", text.replace("#", str(block)), re.M):
            tables.setdefault(name, []).append(things)
    things = "".join(f"{name} = [{', '.join(own)}]\n" for name, own in tables.items())
    return f"{things}[player]\nparcels = 2\n[goal]\nat = {100 * blocks}\n[[track]]\npoints = {points}\n"


def sculpture(scale: int) -> str:
    dice = random.Random(scale)

    def triple(low: float, high: float) -> list[float]:
        return [round(dice.uniform(low, high), 3) for _ in range(3)]

    return "bounds = [[-1, -1, -1], [1, 1, 1]]\n" + "".join(
        f"[[shape]]\nkind = '{dice.choice(['cube', 'cylinder', 'sphere', 'cone'])}'\nblend = 0.04\n"
        f"position = {triple(-0.8, 0.8)}\nrotation = {triple(0, 360)}\nsize = {triple(0.08, 0.32)}\n"
        for _ in range(100 * scale)
    )


def dialogue(scale: int) -> str:
    nodes = 10 * scale
    body = "Mae: Visit {$visits}.\n<<set $visits += 1>>\nMae: It is a [b]long[/b] way.\n"
    return "title: Start\n---\n<<declare $visits = 0>>\n<<jump N0>>\n===\n" + "".join(
        f"title: N{node}\n---\n{body}{f'<<jump N{node + 1}>>' if node + 1 < nodes else ''}\n===\n"
        for node in range(nodes)
    )


def start(command: str) -> subprocess.Popen[str]:
    program, *words = command.split()
    return subprocess.Popen([PROGRAMS / program, *words], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def measure(command: str) -> tuple[float, float]:
    """Seconds and MiB at the peak. What is quick is run five times, for the median."""
    runs: list[tuple[float, float]] = []
    while len(runs) < 5 and sum(seconds for seconds, _ in runs) < 1:
        began, child = time.perf_counter(), start(command)
        message = child.stderr.read() if child.stderr else ""
        _, status, usage = os.wait4(child.pid, 0)
        assert status == 0, f"{command}: {message}"
        runs.append((time.perf_counter() - began, usage.ru_maxrss / 1024))
    return sorted(runs)[len(runs) // 2]


def row(title: str, command: str, shipped: list[str]) -> None:
    """`@` stands for a level, `%` for the name of its files and `#` for its scale."""
    def cell(level: str, scale: int = 1) -> tuple[float, float]:
        return measure(command.replace("@", level).replace("%", Path(level).stem).replace("#", str(scale)))

    cells = [max(map(cell, shipped), default=None), *(cell(f"x{scale}.toml", scale) for scale in SCALES)]
    shown = (f"{own[0]:.3f} s, {own[1]:.0f} MiB" if own else "" for own in cells)
    print(f"| {title} | {' | '.join(shown)} |", flush=True)


def write_inputs(name: str) -> None:
    with open(f"{name}.inputs", "w") as inputs:
        subprocess.run([PROGRAMS / "teeter", "inputs", f"{name}.replay"], stdout=inputs, check=True)


def commands() -> None:
    """The run that `solve` finds is what the others are given, so each goes through the whole level."""
    print("| Command | Slowest shipped | 1× | 10× | 100× |")
    row("`solve`", "teeter solve @ --record %.replay", SHIPPED[1:])
    for name in [*SHIPPED[1:], *(f"x{scale}" for scale in SCALES)]:
        write_inputs(name)
    for words in (
        "check @",
        "run @ --inputs %.inputs --record %.replay",
        "verify %.replay",
        "info %.replay",
        "inputs %.replay",
        "diff %.replay %.replay",
        "refresh %.replay",
        "shrink %.replay --until player.at>3 --record %-less.replay",
        "explore @ --budget #00000",
        "pack @ --out %.pack",
        "unpack %.pack --out unpacked/%",
    ):
        row(f"`{words.split()[0]}`", f"teeter {words}", SHIPPED[1:])
    row("`talk`", "teeter talk %.yarn", [])
    row("`bake`", "teeter bake %-shapes.toml", [])
    row("`bake --out`", "teeter bake %-shapes.toml --out %.glb", [])


def windows() -> None:
    print("| First picture | Slowest shipped | 1× | 10× | 100× |")
    for frontend in FRONTENDS:
        print(f"| `{frontend}`, title | {measure(f'{frontend} --shot 0 --out a.png')[0]:.3f} s |")
        row(f"`{frontend}`", f"{frontend} @ --shot 0 --out a.png", SHIPPED)


def press(key: str) -> None:
    subprocess.run("xdotool search --name ^Teeter$ windowfocus".split(), capture_output=True)
    # In one command, a key that closes the window would never come up.
    subprocess.run(f"xdotool key {key} sleep 0.3".split(), check=True)


def frames(levels: list[str]) -> None:
    """A replay's first seconds, by the game's own overlay. With the viewer's bar hidden, it draws what play does."""
    print(f"| Level | {' | '.join(FRONTENDS)} |")
    Path("teeter").mkdir(exist_ok=True)
    Path("teeter/settings.json").write_text('{"format": 1, "frame_times": true}')
    measure("teeter solve x1.toml --record x1.replay")
    write_inputs("x1")
    for name in levels:
        what = f"--replay {ROOT}/replays/{name}.replay" if name in SHIPPED else f"{name} --replay x1.inputs"
        cells = []
        for frontend in FRONTENDS:
            game = start(f"{frontend} {what}")
            time.sleep(4)
            press("h")
            time.sleep(14)
            while game.poll() is None:
                press("Escape")
            cells.append(game.communicate()[1].splitlines()[-1])
        print(f"| `{name}` | {' | '.join(cells)} |", flush=True)


@contextmanager
def display() -> Iterator[None]:
    server = subprocess.Popen("Xvfb -displayfd 1 -screen 0 1280x720x24 -nolisten tcp -noreset".split(), stdout=subprocess.PIPE, text=True)
    try:
        os.environ["DISPLAY"] = ":" + (server.stdout.readline().strip() if server.stdout else "")
        yield
    finally:
        server.terminate()


def main(asked: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder, display():
        os.chdir(folder)
        os.environ |= {"XDG_DATA_HOME": folder, "XDG_CONFIG_HOME": folder}
        for scale in SCALES:
            Path(f"x{scale}.toml").write_text(level(scale))
            Path(f"x{scale}-shapes.toml").write_text(sculpture(scale))
            Path(f"x{scale}.yarn").write_text(dialogue(scale))
        if "commands" in asked:
            commands()
        if "windows" in asked:
            windows()
        if "frames" in asked:
            named = asked[asked.index("frames") + 1 :]
            frames(named or [*SHIPPED[1:], *(f"x{scale}.toml" for scale in SCALES)])


if __name__ == "__main__":
    main(sys.argv[1:] or ["commands", "windows", "frames"])
