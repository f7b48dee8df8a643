// Tests the size of the download, its progress bar, and the fonts that are downloaded on demand.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { targetDirectory } from "./directories.mjs";
import { EMPTY_LEVEL, FRONTENDS } from "./fixtures.mjs";
import { SiteDriver, waitUntil } from "./site-driver.mjs";

const MAX_DOWNLOAD_BYTES = 3_000_000;

for (const frontend of FRONTENDS) {
  test(`${frontend}: the gzipped download is within its size limit`, async (context) => {
    const site = await SiteDriver.create(context);
    await site.openPage(`?play=${frontend}`);
    await site.waitForStart();
    await site.waitForFrames(3);
    // teeter.png is excluded, because only the cover's buttons show it.
    const fileNames = [...site.server.requestedFiles].filter((name) => name !== "teeter.png");
    const sizes = fileNames.map((name) => {
      const bytes = readFileSync(join(targetDirectory, "site", name));
      return (name.endsWith(".gzip") ? bytes : gzipSync(bytes)).length;
    });
    const totalBytes = sizes.reduce((sum, size) => sum + size);
    context.diagnostic(`${totalBytes} bytes in ${fileNames.length} files`);
    assert.ok(totalBytes <= MAX_DOWNLOAD_BYTES, `expected at most ${MAX_DOWNLOAD_BYTES} bytes, got ${totalBytes}`);
  });
}

test("the progress bar shows the fraction of the module that has arrived", async (context) => {
  const site = await SiteDriver.create(context);
  const { promise, resolve } = Promise.withResolvers();
  site.server.pausesByFile.set("teeter-2d_bg.wasm.gzip", promise);
  await site.openPage("?play=2d");
  await waitUntil(async () => assert.equal(await site.page.$eval("progress", (bar) => bar.position.toFixed(2)), "0.50"));
  assert.ok(await site.isVisible("progress"));
  resolve();
  await site.waitForStart();
});

test("the complete fonts are downloaded only for text outside the subsets", async (context) => {
  const site = await SiteDriver.create(context);
  const hasRequestedFonts = () => site.server.requestedFiles.has("DejaVuSerif.ttf");
  const createLevel = (text) => ({ "sign.toml": `${EMPTY_LEVEL}\nsign = [{ at = 150, text = "${text}" }]` });
  await site.startLevel("2d", createLevel("Café “Señor Müller”"));
  await site.waitForFrames(10);
  assert.equal(hasRequestedFonts(), false);
  await site.page.evaluate(() => {
    const { getFont } = globalThis.teeter;
    globalThis.teeter.getFont = (name) => (globalThis.lastFont = getFont(name));
  });
  await site.openFiles(createLevel("Привет"));
  await waitUntil(async () => assert.ok((await site.page.evaluate(() => globalThis.lastFont?.length)) > 300_000));
  await site.waitForFrames(3);
});
