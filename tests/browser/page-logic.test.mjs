// Tests the page's modules that need no browser. `.ci/run` runs these tests.

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { selectFileToOpen } from "../../web/file-selection.js";
import { decodeFragment, encodeFragment } from "../../web/fragment.js";
import { formatLink, parseLink } from "../../web/link.js";
import { describeStoragePaths, parseReplayPath } from "../../web/paths.js";

const LEVEL = "[[track]]\npoints = [[0, 0, 0], [9, 0, 0]]\n";
const repositoryRoot = join(import.meta.dirname, "../..");

function selectFrom(contentsByPath, requiredKind) {
  const toSelectedFile = ([path, content]) => ({ path, file: new File([content], path.split("/").pop()) });
  return selectFileToOpen(Object.entries(contentsByPath).map(toSelectedFile), requiredKind);
}

test("a link keeps its valid parameters, and reports each invalid one", () => {
  const { link, errors } = parseLink("?play=3D&level=--edit&seed=18446744073709551615");
  assert.deepEqual(errors, []);
  assert.equal(formatLink(link), "?play=3d&level=--edit&seed=18446744073709551615");
  for (const seed of ["abc", "-1", "1.5", "18446744073709551616"]) {
    const { link, errors } = parseLink(`?play=4d&level=a&seed=${seed}`);
    assert.deepEqual([link, errors.length], [{ level: "a" }, 2], seed);
  }
});

test("a fragment round-trips its file, and no proper prefix of it decodes", async () => {
  const bytes = new Uint8Array(readFileSync(join(repositoryRoot, "tests/fixtures/1/run.replay")));
  const fragment = await encodeFragment("race", bytes);
  assert.deepEqual(await decodeFragment(fragment), { path: "Friend.replay", bytes, request: { race: "Friend.replay" } });
  for (const length of [6, 7, 100, fragment.length - 1]) await assert.rejects(decodeFragment(fragment.slice(0, length)), /damaged/);
  assert.equal(await decodeFragment("#top"), undefined);
  assert.equal(await encodeFragment("level", new Uint8Array((16 << 20) + 1)), undefined);
});

test("a replay's path gives its level and start time", () => {
  const { levelStem, startTime } = parseReplayPath("teeter/kept/up-2-20270108-174734-123456-99.replay");
  assert.deepEqual([levelStem, startTime.toISOString()], ["up-2", "2027-01-08T17:47:34.123Z"]);
});

test("storage paths in a message are replaced with descriptions, and other paths are unchanged", () => {
  assert.equal(
    describeStoragePaths("teeter/progress.json:3: is damaged. It is now teeter/progress.damaged-1.json. See my-teeter/a"),
    "your saved progress:3: is damaged. It is now a backup copy. See my-teeter/a",
  );
});

test("every built-in file and every format 1 fixture is identified without its extension", async () => {
  const listPaths = (directory, extension) =>
    readdirSync(join(repositoryRoot, directory))
      .filter((name) => name.endsWith(extension) && name !== "Cargo.toml")
      .map((name) => join(repositoryRoot, directory, name));
  for (const [expectedKind, paths] of Object.entries({
    level: listPaths("levels", ".toml"),
    sculpture: listPaths("levels/sculptures", ".toml"),
    replay: listPaths("replays", ".replay"),
    pack: listPaths("tests/fixtures/1", ".pack"),
    progress: listPaths("tests/fixtures/1", "progress.json"),
  })) {
    assert.notEqual(paths.length, 0, expectedKind);
    for (const path of paths) assert.equal((await selectFrom({ file: readFileSync(path) })).kind, expectedKind, path);
  }
  assert.equal((await selectFrom({ "a.txt": Buffer.from(`\ufeff${LEVEL}`, "utf16le") })).path, "a.toml");
});

test("a directory's level with portals is selected, and paths are relative to that level", async () => {
  const { path, filesByPath } = await selectFrom({
    "game/Cargo.toml": "[package]",
    "game/a.replay": "TEETER\r\n\0",
    "game/levels/a.toml": LEVEL,
    "game/levels/hub.toml": `${LEVEL}[[portal]]`,
    "game/levels/lines/mae.yarn": "title: Start",
    "game/levels/photo.jpg": "\0",
  });
  assert.deepEqual([path, ...filesByPath.keys()], ["hub.toml", "a.toml", "hub.toml", "lines/mae.yarn"]);
});

test("a damaged file is passed to the game by its extension, and any other file is refused", async () => {
  assert.equal((await selectFrom({ "a.REPLAY": "text" })).kind, "replay");
  await assert.rejects(selectFrom({ "notes.txt": "text" }), /cannot use “notes.txt”. It needs a replay, a pack/);
  await assert.rejects(selectFrom({ "photo.toml": "\xff\xd8\0" }), /cannot use “photo.toml”/);
  await assert.rejects(selectFrom({ "a.toml": LEVEL }, "replay"), /It needs a replay file/);
});
