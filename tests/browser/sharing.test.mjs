// Tests links that contain a level or a run.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { test } from "node:test";
import { CONVERSATION_FILES, EMPTY_LEVEL, SHORT_LEVEL, createFragment, inspectReplay, recordReplay } from "./fixtures.mjs";
import { SiteDriver, waitUntil } from "./site-driver.mjs";

const readLatestRun = (site) => waitUntil(async () => inspectReplay("info", await site.readLatestReplay()));

test("a level's link opens it with its files in another profile, survives a reload, and overwrites no stored file", async (context) => {
  const author = await SiteDriver.create(context);
  await author.startLevel("2d", CONVERSATION_FILES);
  const link = await author.captureClipboardWrite(() => author.page.click("#copy-link"));
  assert.match(link, /\/games\/teeter\/\?play=2d#level=[\w-]+$/);
  await author.openPage();

  const visitor = await SiteDriver.create(context);
  const visitorFiles = { "levels/tea.toml": Buffer.from("mine"), "levels/lines/tea.yarn": Buffer.from("mine") };
  await visitor.openPage();
  await visitor.writeStoredFiles(visitorFiles);
  await visitor.openLink(link.replace("?play=2d", "?seed=7"));
  await visitor.page.click("#play-2d");
  const run = await readLatestRun(visitor);
  assert.deepEqual([run.level, run.level_files], ["tea", { "lines/tea.yarn": CONVERSATION_FILES["lines/tea.yarn"] }]);
  await visitor.page.reload();
  await waitUntil(async () => assert.equal((await visitor.listReplayPaths()).length, 2));
  assert.deepEqual(await visitor.readStoredFiles("levels/"), visitorFiles);
});

test("a run's watch link opens the viewer, and its race link starts a race", async (context) => {
  const site = await SiteDriver.create(context);
  const replay = recordReplay({ "short.toml": SHORT_LEVEL }, "seed 41\n20 jump\n150 right");
  await site.openPage();
  await site.writeStoredFiles({ "kept/short.replay": replay });
  await site.openPage();
  await site.page.click("#replay-menu summary");
  await site.page.waitForSelector(".replay");
  const watchLink = await site.captureClipboardWrite(() => site.page.click(".replay [name=watch]"));
  // Without a clipboard, the page shows the link.
  await site.page.evaluate(() => void (navigator.clipboard.writeText = () => Promise.reject(new Error("denied"))));
  await site.page.click(".replay [name=race]");
  await waitUntil(async () => assert.ok(await site.isVisible("#link-dialog")));
  const raceLink = await site.page.$eval("#link-field", (field) => field.value);

  await site.openPage(`?play=2d${new URL(watchLink).hash}`);
  await site.waitForStart();
  // Enter takes control at the replay's end, which records the whole run again.
  await site.pressKeys("End", "Enter");
  await waitUntil(async () => assert.equal((await readLatestRun(site)).hash, inspectReplay("info", replay).hash));
  await site.openPage(`?play=3d${new URL(raceLink).hash}`);
  await waitUntil(async () => assert.equal((await site.listReplayPaths()).length, 2));
  assert.partialDeepStrictEqual(await readLatestRun(site), { level: "short", seed: 41 });
});

test("a level that is too large for a link is downloaded, with the reason", async (context) => {
  const site = await SiteDriver.create(context);
  const level = `${EMPTY_LEVEL}\n# ${randomBytes(60_000).toString("base64")}`;
  await site.startLevel("2d", { "large.toml": level });
  await site.page.click("#copy-link");
  await site.waitForText("#notice", /^This is too large for a link, which has at most 64,000 characters.*“large\.pack”/);
  assert.equal(JSON.parse(await site.waitForDownload(/^large\.pack$/)).level, level);
});

test("a truncated, oversized or invalid link is explained, and a retry starts without it", async (context) => {
  const site = await SiteDriver.create(context);
  const createLevelFragment = (level) => createFragment("level", JSON.stringify({ format: 1, name: "a", level, files: {} }));
  site.expectedErrorPattern = /unreachable/;
  for (const [fragment, expectedMessage] of [
    [createLevelFragment(EMPTY_LEVEL).slice(0, -8), /^The link is damaged/],
    [createFragment("watch", Buffer.alloc(40 << 20)), /^The link's file is larger than the limit of 16 MiB/],
    [createLevelFragment(`${EMPTY_LEVEL}\n#${" ".repeat(9 << 20)}`), /^The link's level cannot be opened: .*8 MiB/],
    [createLevelFragment(`dialogue = { file = "teeter/progress.json" }\n${EMPTY_LEVEL}`), /there is no such file/],
  ]) {
    await site.page.goto("about:blank");
    await site.openPage(`?play=2d${fragment}`);
    await site.waitForText("#message", expectedMessage);
  }
  await site.page.click("#play-2d");
  await site.waitForStart();
  assert.equal(site.page.url(), `${site.server.url}?play=2d`);
});
