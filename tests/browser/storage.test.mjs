// Tests the storage of progress, levels and replays: migration, failures, several tabs and backups.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { SHORT_LEVEL, createBackup, inspectReplay, readBackup } from "./fixtures.mjs";
import { SiteDriver, waitUntil } from "./site-driver.mjs";

const createProgress = (levels) => JSON.stringify({ format: 1, levels });
const listJournalPaths = (site) => site.page.evaluate(() => Object.keys(localStorage).sort());

/** Runs in the page. While `isDatabaseFull` is set, every write to IndexedDB fails. */
function mockFullDatabase() {
  const { put } = IDBObjectStore.prototype;
  globalThis.isDatabaseFull = true;
  IDBObjectStore.prototype.put = function (...parameters) {
    const request = put.apply(this, parameters);
    if (globalThis.isDatabaseFull) request.addEventListener("success", () => this.transaction.abort());
    return request;
  };
}

/** Writes a file of `byteCount` zeros as the game does. */
function writeGameFile(page, path, byteCount) {
  return page.evaluate((path, byteCount) => globalThis.teeter.disk.writeFile(`teeter/${path}`, new Uint8Array(byteCount)), path, byteCount);
}

async function finishShortLevel(site) {
  await site.page.keyboard.down("ArrowRight");
  await waitUntil(async () => assert.equal((await site.listReplayPaths("best")).length, 1));
  await site.page.keyboard.up("ArrowRight");
}

test("the settings, progress and replays that release 0.1.0 stored are loaded completely", async (context) => {
  const site = await SiteDriver.create(context);
  const readFixture = (name) => readFileSync(join(import.meta.dirname, "../fixtures/1", name));
  const replay = readFixture("run.replay");
  // Full screen would resize the page during the test. `input.test.mjs` covers that stored setting.
  const settings = { ...JSON.parse(readFixture("settings.json")), fullscreen: false };
  await site.openPage();
  await site.writeStoredFiles({
    "settings.json": JSON.stringify(settings),
    "progress.json": readFixture("progress.json"),
    // Release 0.1.0 left a replay truncated if the page was closed during the run.
    "replays/level-20270104-120000-000000-7.replay": replay.subarray(0, -8),
    "kept/level-20270104-110000-000000-7.replay": replay,
    "best/own-00c0ffee00c0ffee.replay": replay,
  });
  await site.startLevel("2d", { "short.toml": SHORT_LEVEL });
  // The fixture binds J to jump.
  await site.page.keyboard.down("j");
  await site.waitForHeldActions("jump");
  await site.page.keyboard.up("j");
  await site.pressKeys("F3");
  await site.page.keyboard.down("ArrowRight");
  await waitUntil(async () => assert.equal(Object.keys((await site.readStoredJson("progress.json")).levels).length, 3));
  // Both files have now been written again.
  assert.partialDeepStrictEqual(await site.readStoredJson("progress.json"), JSON.parse(readFixture("progress.json")));
  assert.partialDeepStrictEqual(await site.readStoredJson("settings.json"), { ...settings, frame_times: true });

  await site.page.click("#replay-menu summary");
  const summary = "Café Round: 2 parcels in 0:02\\.6";
  await site.waitForText("#replay-list", RegExp(`^Latest runs.+Café Round: .+Marked runs${summary}.+Best runs${summary}`));
  await site.page.click("#replay-list h2:last-of-type + .replay button");
  assert.deepEqual(await site.waitForDownload(/^custom-level\.replay$/), replay);
});

test("a full local storage migrates to the database unchanged, and more than 5 MB can then be stored", async (context) => {
  const site = await SiteDriver.create(context);
  const everyByte = Buffer.from(Array.from({ length: 1_200_000 }, (_, index) => index));
  const files = { "kept/a.replay": everyByte, "best/b.replay": everyByte, "kept/empty.replay": Buffer.alloc(0), "progress.json": Buffer.from(createProgress({})) };
  await site.openPage();
  await site.writeStoredFiles(files);
  await site.page.evaluate(() => localStorage.setItem("another-site", "kept"));
  await site.openPage();
  assert.deepEqual(await site.readStoredFiles("", { includesJournal: false }), files);
  assert.deepEqual(await listJournalPaths(site), ["another-site", "teeter/progress.json"]);
  await writeGameFile(site.page, "kept/large.replay", 6 << 20);
  await waitUntil(async () => assert.equal((await site.readStoredFiles("kept/large"))["kept/large.replay"]?.length, 6 << 20));
});

test("a tab that closes before the database commits loses neither a write nor a deletion", async (context) => {
  const site = await SiteDriver.create(context);
  await site.openPage();
  await site.writeStoredFiles({ "kept/old.replay": "old" });
  await site.startLevel("2d", { "short.toml": SHORT_LEVEL });
  // The game passes a version to `indexedDB.open`, and those calls now never complete. The driver's still do.
  await site.page.evaluate(() => (indexedDB.open = ((open) => (name, version) => (version ? {} : open(name)))(indexedDB.open.bind(indexedDB))));
  await site.page.evaluate(() => globalThis.teeter.disk.removeFile("teeter/kept/old.replay"));
  await finishShortLevel(site);
  assert.deepEqual(await site.readStoredFiles("best/", { includesJournal: false }), {});
  await (await site.openTab()).close();
  await site.openPage();
  const files = await site.readStoredFiles("", { includesJournal: false });
  assert.deepEqual(Object.keys(files).map((path) => path.split("/")[0]), ["best", "progress.json", "replays"]);
  assert.equal(inspectReplay("verify", Object.values(files)[0]).results[0].status, "identical");
});

test("when the storage is full, the oldest automatically recorded replay is evicted, and nothing is lost if space returns", async (context) => {
  const site = await SiteDriver.create(context);
  // The older replay's name sorts last, so the names' order cannot decide.
  const oldPaths = ["z-20200101", "a-20200102"].map((name) => `replays/${name}-000000-000000-1.replay`);
  await site.page.evaluateOnNewDocument(mockFullDatabase);
  await site.openPage();
  await site.writeStoredFiles(Object.fromEntries(oldPaths.map((path) => [path, "x".repeat(100_000)])));
  await site.page.evaluate(() => {
    for (let size = 1 << 22, count = 0; size >= 1; ) {
      try {
        localStorage.setItem(`filler-${count++}`, "x".repeat(size));
      } catch {
        size >>= 1;
      }
    }
  });
  await site.openPage();
  await site.waitForText("#notice", /^The browser's storage is full/);
  await site.dropFiles({ "short.toml": SHORT_LEVEL });
  await site.waitForStart();
  await finishShortLevel(site);
  assert.ok(await site.readStoredJson("progress.json"));
  assert.deepEqual((await site.listReplayPaths()).slice(0, -1), [oldPaths[1]]);
  await site.page.evaluate(() => (globalThis.isDatabaseFull = false));
  await waitUntil(async () => assert.deepEqual((await site.listReplayPaths()).slice(0, -1), oldPaths));
});

test("leaving the page needs confirmation only while a change is in neither the journal nor the database", async (context) => {
  const site = await SiteDriver.create(context);
  const canLeave = () => site.page.evaluate(() => dispatchEvent(new Event("beforeunload", { cancelable: true })));
  await site.page.evaluateOnNewDocument(mockFullDatabase);
  await site.openPage();
  await writeGameFile(site.page, "kept/small.replay", 100);
  assert.equal(await canLeave(), true);
  await writeGameFile(site.page, "kept/large.replay", 3 << 20);
  assert.equal(await canLeave(), false);
  await site.page.evaluate(() => (globalThis.isDatabaseFull = false));
  await waitUntil(async () => assert.equal(await canLeave(), true));
});

test("a journal entry from a game that could not read the database keeps a copy of the level or best run that it replaces", async (context) => {
  const site = await SiteDriver.create(context);
  await site.openPage();
  await site.readStoredFiles();
  for (const content of ["old", "new", "new"]) {
    await site.writeStoredFiles({ "best/a.replay": content, "levels/a.toml": content });
    await site.openPage();
    await site.readStoredFiles();
  }
  const files = Object.entries(await site.readStoredFiles("", { includesJournal: false }));
  assert.deepEqual(files.map(([path, bytes]) => `${path} ${bytes}`), [
    "best/a.replay new",
    "kept/a.other-1.replay old",
    "levels/a.other-1.toml old",
    "levels/a.toml new",
  ]);
});

test("a failed write of a large file does not block a smaller one, and a failed rename keeps the original", async (context) => {
  const site = await SiteDriver.create(context);
  await site.openPage();
  await writeGameFile(site.page, "replays/a.replay", 3 << 20);
  await waitUntil(async () => assert.deepEqual(await site.listReplayPaths(), ["replays/a.replay"]));
  await site.page.evaluate(() => {
    const { put } = IDBObjectStore.prototype;
    IDBObjectStore.prototype.put = function (bytes, path) {
      const request = put.call(this, bytes, path);
      if (bytes.length > 1 << 20) request.addEventListener("success", () => this.transaction.abort());
      return request;
    };
    const { writeFile, readFile, removeFile } = globalThis.teeter.disk;
    writeFile("teeter/kept/a.replay", readFile("teeter/replays/a.replay"));
    removeFile("teeter/replays/a.replay");
    writeFile("teeter/kept/small.replay", new Uint8Array(1));
  });
  await waitUntil(async () => assert.deepEqual(Object.keys(await site.readStoredFiles("kept/", { includesJournal: false })), ["kept/small.replay"]));
  assert.deepEqual(await site.listReplayPaths(), ["replays/a.replay"]);
});

test("two tabs see each other's files, and keep each other's progress", async (context) => {
  const site = await SiteDriver.create(context);
  const importLevelProgress = async (name) => {
    await site.page.bringToFront();
    await site.pickFiles("#import-progress", { [`${name}.json`]: createProgress({ [name]: { finished: true, stamps: [] } }) });
    await site.waitForText("#announcement", RegExp(`^Added ${name}`));
  };
  await site.openPage();
  await importLevelProgress("first-steps");
  const firstPage = await site.openTab();
  await site.openPage();
  await importLevelProgress("cold-snap");
  await writeGameFile(site.page, "levels/a.toml", 7);
  await waitUntil(async () => assert.deepEqual(await listJournalPaths(site), ["teeter/progress.json"]));
  await site.page.close();
  site.page = firstPage;
  await importLevelProgress("tick-tock");
  assert.deepEqual(Object.keys((await site.readStoredJson("progress.json")).levels), ["cold-snap", "first-steps", "tick-tock"]);
  assert.equal(await site.page.evaluate(() => globalThis.teeter.disk.getFileLength("teeter/levels/a.toml")), 7);
});

test("a backup is merged on import, and an export contains everything", async (context) => {
  const site = await SiteDriver.create(context);
  const replay = readFileSync(join(import.meta.dirname, "../fixtures/1/run.replay"));
  const createFiles = (script, level) => ({
    "levels/a.toml": 'file = "a-files/talk.yarn"',
    "levels/a-files/talk.yarn": script,
    "progress.json": createProgress({ [level]: { finished: true, stamps: [] } }),
  });
  await site.openPage();
  await site.writeStoredFiles(createFiles("mine", "first-steps"));
  await site.openPage();
  await site.dropFiles({ "theirs.teeter": createBackup({ ...createFiles("theirs", "cold-snap"), "best/own-1.replay": replay }) });
  await site.waitForText("#announcement", /^Added theirs\.teeter to your progress, with 3 new files$/);
  // The cover exports without a running game.
  await site.openPage();
  await site.page.click("#progress-menu summary");
  await site.page.click("#export-backup");
  const { "progress.json": progress, "best/own-1.replay": bestReplay, ...levelFiles } = readBackup(await site.waitForDownload(/^backup-.*\.teeter$/));
  assert.deepEqual(Object.keys(JSON.parse(progress).levels), ["cold-snap", "first-steps"]);
  assert.deepEqual(bestReplay, replay);
  assert.deepEqual(Object.fromEntries(Object.entries(levelFiles).map(([path, bytes]) => [path, String(bytes)])), {
    "levels/a.toml": 'file = "a-files/talk.yarn"',
    "levels/a-files/talk.yarn": "mine",
    "levels/a-imported-1.toml": 'file = "a-files/talk-imported-1.yarn"',
    "levels/a-files/talk-imported-1.yarn": "theirs",
  });
});
