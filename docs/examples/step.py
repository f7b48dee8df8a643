"""Walks through a level with `teeter step`, tries a jump, and saves the run."""

import json
import subprocess
from typing import Any

command = ["teeter", "step", "first-steps", "--seed", "7"]
teeter = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def send_request(**request: object) -> dict[str, Any]:
    assert teeter.stdin and teeter.stdout
    teeter.stdin.write(json.dumps(request).encode() + b"\n")
    teeter.stdin.flush()
    reply: dict[str, Any] = json.loads(teeter.stdout.readline())
    if "error" in reply:
        raise RuntimeError(reply["error"])
    return reply


with teeter:
    state = send_request(step={"ticks": 0})
    while state["player"]["at"] < 8:
        state = send_request(step={"actions": ["right"], "ticks": 10})

    send_request(snapshot="before the jump")
    state = send_request(step={"actions": ["right", "jump"], "ticks": 10})
    print("after the jump:", state["player"]["mode"])
    state = send_request(restore="before the jump")
    print("after the restore:", state["player"]["mode"])

    send_request(record="walk.replay")
