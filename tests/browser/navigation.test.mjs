// Tests links, reloading and the browser's history.

import assert from "node:assert/strict";
import { test } from "node:test";
import { inspectReplay } from "./fixtures.mjs";
import { SiteDriver, waitUntil } from "./site-driver.mjs";

const getQuery = (site) => site.page.evaluate(() => location.search);

/** Waits until the newest run is on `first-steps` with the seed 7. */
function waitForLinkedRun(site) {
  return waitUntil(async () => {
    const { level, seed } = inspectReplay("info", await site.readLatestReplay());
    assert.deepEqual({ level, seed }, { level: "first-steps", seed: 7 });
  });
}

test("a reload keeps the chosen frontend and its recording, and Back returns to the cover", async (context) => {
  const site = await SiteDriver.create(context);
  await site.openPage("?level=first-steps&seed=7");
  await site.page.click("#play-3d");
  await waitForLinkedRun(site);
  await site.waitForFrames(3);
  await site.page.reload();
  await site.waitForStart();
  assert.equal(await getQuery(site), "?play=3d&level=first-steps&seed=7");
  await waitUntil(async () => assert.equal((await site.listReplayPaths()).length, 2));
  await site.page.evaluate(() => history.back());
  await waitUntil(async () => assert.ok(await site.isVisible("#choices")));
  assert.equal(await getQuery(site), "?level=first-steps&seed=7");
  assert.equal(inspectReplay("info", await site.readLatestReplay()).cut_off, false);

  // Without a reload in between, Back stays in the same document.
  await site.page.click("#play-2d");
  await site.waitForStart();
  await site.page.evaluate(() => history.back());
  await waitUntil(async () => assert.ok(await site.isVisible("#choices")));
  assert.match(await site.getText("#message"), /^Carry the parcels/);
});

test("an invalid parameter is explained as text, and a retry keeps the rest of the link", async (context) => {
  const site = await SiteDriver.create(context);
  for (const [query, expectedMessage, expectedQuery] of [
    ["?play=4d&level=first-steps&seed=7", /“4d”, but the choices are 2d and 3d/, "?play=2d&level=first-steps&seed=7"],
    ["?play=2d&level=first-steps&seed=abc", /“abc”, but a seed is an integer/, "?play=2d&level=first-steps"],
    ["?play=2d&level=%3Cb%3Esteps&seed=7", /unknown level `<b>steps`/, "?play=2d&seed=7"],
  ]) {
    await site.openPage(query);
    await site.waitForText("#message", expectedMessage);
    await site.page.click("#play-2d");
    await site.waitForStart();
    assert.equal(await getQuery(site), expectedQuery);
  }
});

test("a failed download is explained, and a retry keeps the link", async (context) => {
  const site = await SiteDriver.create(context);
  // Chromium logs the status, and Firefox logs the error response's content type.
  site.expectedErrorPattern = /503|disallowed MIME type/;
  for (const fileName of ["gl.js", "teeter-2d_bg.js", "teeter-2d_bg.wasm.gzip"]) {
    site.server.unavailableFiles.add(fileName);
    await site.openPage("?play=2d&level=first-steps&seed=7");
    await site.waitForText("#message", RegExp(`^The game could not be downloaded \\(${fileName}.*\nCheck your connection`));
    site.server.unavailableFiles.clear();
  }
  await site.page.click("#play-2d");
  await waitForLinkedRun(site);
});
