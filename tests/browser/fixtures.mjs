// Small levels, and the native `teeter` command that records and checks their replays.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { deflateSync, inflateSync } from "node:zlib";
import { createDirectory, targetDirectory } from "./directories.mjs";

export const FRONTENDS = ["2d", "3d"];

/** A level with dynamic and kinematic bodies, which a walk to the right finishes. */
export const SHORT_LEVEL = `name = "Short <b>Walk"
player = { parcels = 2 }
goal = { at = 9 }
box = [{ at = 4 }]
platform = [{ at = 6, offset = [0, 6, 0], rotate = { kind = "spin" } }]
track = [{ points = [[0, 0, 0], [8, 0.3, 1], [30, 0, 0]] }]`;

/** A level with no goal and no parcels, so that only the test's input is recorded. */
export const EMPTY_LEVEL = `player = { at = 150, parcels = 0 }
track = [{ points = [[0, 0, 0], [300, 0, 0]] }]`;

/** A level that needs a second file. */
export const CONVERSATION_FILES = {
  "tea.toml": `dialogue = { file = "lines/tea.yarn" }
character = [{ at = 1, node = "Start" }]
track = [{ points = [[0, 0, 0], [40, 0, 0]] }]`,
  "lines/tea.yarn": "title: Start\n---\nMae: Tea?\n-> Yes\n-> No\n===\n",
};

/** Runs `teeter` with `commandArguments`, and returns its JSON output. */
export function runTeeter(...commandArguments) {
  const program = join(targetDirectory, "debug/teeter");
  return JSON.parse(execFileSync(program, [...commandArguments, "--json"], { encoding: "utf8", stdio: "pipe" }));
}

/**
 * Plays the input `script` natively on the first of `contentsByPath`, and returns the replay. With
 * `expectedError`, the run must fail with a message that matches that pattern.
 */
export function recordReplay(contentsByPath, script, expectedError) {
  const directory = createDirectory({ ...contentsByPath, "run.inputs": script });
  const [levelPath, scriptPath, replayPath] = [Object.keys(contentsByPath)[0], "run.inputs", "run.replay"].map((name) =>
    join(directory, name),
  );
  const record = () => runTeeter("run", levelPath, "--inputs", scriptPath, "--record", replayPath);
  if (expectedError) assert.throws(record, expectedError);
  else record();
  return readFileSync(replayPath);
}

/** Runs the `teeter` subcommand `command` on a replay with the content `bytes`. */
export function inspectReplay(command, bytes, ...options) {
  return runTeeter(command, join(createDirectory({ "run.replay": bytes }), "run.replay"), ...options);
}

const BACKUP_HEADER = Buffer.from("TEETER BACKUP\r\n\x01");

/** Returns a backup file that contains `contentsByPath`. */
export function createBackup(contentsByPath) {
  const fields = Object.entries(contentsByPath).flat().map((field) => Buffer.from(field));
  const prefixedFields = fields.flatMap((field) => [Buffer.from(Uint32Array.of(field.length).buffer), field]);
  return Buffer.concat([BACKUP_HEADER, deflateSync(Buffer.concat(prefixedFields))]);
}

/** Returns the content of each file in the backup `bytes`, by its path. */
export function readBackup(bytes) {
  let payload = inflateSync(bytes.subarray(BACKUP_HEADER.length));
  const takeField = () => {
    const field = payload.subarray(4, 4 + payload.readUInt32LE());
    payload = payload.subarray(4 + field.length);
    return field;
  };
  const contentsByPath = {};
  while (payload.length > 0) contentsByPath[String(takeField())] = takeField();
  return contentsByPath;
}

/** Returns the fragment of a link of `kind` to a file with `content`. */
export function createFragment(kind, content) {
  return `#${kind}=${deflateSync(content).toString("base64url")}`;
}
