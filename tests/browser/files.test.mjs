// Tests opening files, and importing progress.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { createDirectory } from "./directories.mjs";
import { CONVERSATION_FILES, EMPTY_LEVEL, inspectReplay, recordReplay, runTeeter } from "./fixtures.mjs";
import { SiteDriver, waitUntil } from "./site-driver.mjs";

const PHOTO = readFileSync(join(import.meta.dirname, "../../docs/pictures/teeter.png"));

/** Waits until there are `runCount` runs, and returns the description of the newest. */
async function waitForRun(site, runCount) {
  await waitUntil(async () => assert.equal((await site.listReplayPaths()).length, runCount));
  return inspectReplay("info", await site.readLatestReplay());
}

test("a level opens with its files, from a directory, a picker or a renamed pack", async (context) => {
  const site = await SiteDriver.create(context);
  const { "tea.toml": level, "lines/tea.yarn": dialogue } = CONVERSATION_FILES;
  const directory = createDirectory(CONVERSATION_FILES);
  runTeeter("pack", join(directory, "tea.toml"), "--out", join(directory, "tea.pack"));
  await site.openPage();
  await site.dropFiles({ "photo.png": PHOTO });
  await site.waitForText("#notice", /^Teeter cannot use “photo.png”. It needs a replay, a pack, a level/);
  assert.ok(await site.isVisible("#choices"));
  const openers = [
    () => site.dropFiles({ "mine/a.png": PHOTO, "mine/lines/tea.yarn": dialogue, "mine/tea.toml": level }),
    () => site.dropFiles({ "tea.yarn": dialogue, "tea.txt": level }),
    () => site.dropFiles({ "tea.replay": readFileSync(join(directory, "tea.pack")) }),
    () => site.pickFiles("#open", { "TEA.yarn": dialogue, "tea.toml": level }),
  ];
  for (const [index, openFiles] of openers.entries()) {
    await openFiles();
    const run = await waitForRun(site, index + 1);
    assert.deepEqual([run.level, run.level_files], ["tea", { "lines/tea.yarn": dialogue }]);
  }
  await site.dropFiles({ "tea.toml": level });
  await site.waitForText("#announcement", /^tea\.toml:1: .*lines\/tea\.yarn.*Drop a level together with its files/);

  await site.pickFiles("#race", { "tea.toml": level });
  await site.waitForText("#notice", /It needs a replay file/);
  await site.pickFiles("#race", { "mae.dat": recordReplay({ "empty.toml": EMPTY_LEVEL }, "seed 41\n9 right") });
  assert.equal((await waitForRun(site, openers.length + 1)).seed, 41);
});

test("progress is made persistent, exported, and merged on import", async (context) => {
  const site = await SiteDriver.create(context);
  const createProgress = (levels) => JSON.stringify({ format: 1, levels });
  await site.page.evaluateOnNewDocument(() => {
    StorageManager.prototype.persist = async () => (globalThis.hasRequestedPersistence = true);
  });
  await site.openPage();
  await site.page.click("#progress-menu summary");
  await site.page.click("#export-progress");
  await site.waitForText("#notice", /no progress to export/);
  await site.writeStoredFiles({ "progress.json": createProgress({ "first-steps": { finished: true, stamps: [0] } }) });
  await site.pickFiles("#import-progress", { "broken.json": createProgress({ "first-steps": 5 }) });
  await site.waitForText("#announcement", /^broken\.json:1: is damaged/);
  await site.pickFiles("#import-progress", {
    "mine.json": createProgress({ "first-steps": { finished: false, stamps: [1] }, "cold-snap": { finished: true, stamps: [] } }),
  });
  await site.waitForText("#announcement", /^Added mine\.json to your progress/);
  assert.ok(await site.page.evaluate(() => globalThis.hasRequestedPersistence));
  await site.page.click("#progress-menu summary");
  await site.page.click("#export-progress");
  assert.deepEqual(JSON.parse(await site.waitForDownload(/^progress\.json$/)).levels, {
    "cold-snap": { finished: true, stamps: [], medals: [], extra_parcels: 0 },
    "first-steps": { finished: true, stamps: [0, 1], medals: [], extra_parcels: 0 },
  });
});

test("importing progress keeps the open level's files", async (context) => {
  const site = await SiteDriver.create(context);
  await site.openPage();
  await site.dropFiles(CONVERSATION_FILES);
  await waitForRun(site, 1);
  const progress = JSON.stringify({ format: 1, levels: { "cold-snap": { finished: true, stamps: [] } } });
  await site.pickFiles("#import-progress", { "mine.json": progress });
  await site.waitForText("#announcement", /^Added mine\.json to your progress/);
  const levelText = await site.page.evaluate(async () => new TextDecoder().decode((await import("./disk.js")).readFile("tea.toml")));
  assert.equal(levelText, CONVERSATION_FILES["tea.toml"]);
});
