// Tests that graphics and memory failures give a clear message, and lose no progress or recording.

import assert from "node:assert/strict";
import { test } from "node:test";
import { EMPTY_LEVEL, FRONTENDS, inspectReplay } from "./fixtures.mjs";
import { SiteDriver } from "./site-driver.mjs";

/** Holds the jump key for a few ticks, too few for the recorder to have flushed them. */
async function holdJumpKey(site) {
  await site.page.keyboard.down("Space");
  await site.waitForFrames(4);
}

async function assertJumpIsStored(site) {
  const replay = await site.readLatestReplay();
  assert.equal(inspectReplay("info", replay).cut_off, false);
  assert.deepEqual(inspectReplay("inputs", replay).inputs.at(-1).held, ["jump"]);
  assert.equal(inspectReplay("verify", replay).results[0].status, "identical");
}

test("missing WebGL 2 support is explained", async (context) => {
  const site = await SiteDriver.create(context);
  await site.page.evaluateOnNewDocument(() => (HTMLCanvasElement.prototype.getContext = () => null));
  await site.openPage("?play=3d");
  await site.waitForText("#message", /^Teeter needs WebGL 2/);
});

test("exhausted graphics memory is explained, and the recording is complete", async (context) => {
  const site = await SiteDriver.playEmptyLevel(context, "3d");
  await holdJumpKey(site);
  await site.page.evaluate(() => {
    WebGL2RenderingContext.prototype.getError = () => WebGL2RenderingContext.OUT_OF_MEMORY;
  });
  await site.waitForText("#message", /^The graphics driver has run out of memory/);
  await assertJumpIsStored(site);
});

for (const frontend of FRONTENDS) {
  test(`${frontend}: a lost context is explained, and progress and the recording are kept`, async (context) => {
    const site = await SiteDriver.create(context);
    // The courier starts on the stamp.
    await site.startLevel(frontend, { "stamp.toml": `${EMPTY_LEVEL}\nstamp = [{ at = 150, offset = [0, 0.7, 0] }]` });
    await holdJumpKey(site);
    // A frame may panic on the lost context before the browser sends its event.
    site.expectedErrorPattern = /unreachable/;
    await site.page.$eval("canvas", (canvas) => canvas.getContext("webgl2").getExtension("WEBGL_lose_context").loseContext());
    await site.waitForText("#message", /^The browser has reset the game's graphics/);
    await assertJumpIsStored(site);
    await site.page.click(`#play-${frontend}`);
    await site.waitForStart();
    const { levels } = await site.readStoredJson("progress.json");
    assert.deepEqual(Object.values(levels).map(({ stamps }) => stamps), [[0]]);
  });

  test(`${frontend}: exhausted memory is explained, and the recording is complete`, async (context) => {
    const site = await SiteDriver.create(context);
    await site.page.evaluateOnNewDocument(() => {
      const { instantiate } = WebAssembly;
      WebAssembly.instantiate = async (...parameters) => (globalThis.game = await instantiate(...parameters));
    });
    await site.startLevel(frontend, { "empty.toml": "track = [{ points = [[0, 0, 0], [9, 0, 0]] }]" });
    await holdJumpKey(site);
    site.expectedErrorPattern = /unreachable/;
    // This reserves all the remaining address space. The pages are never accessed, so it costs no RAM.
    await site.page.evaluate(() => {
      for (let pageCount = 1 << 15; pageCount >= 1; pageCount >>= 1) {
        try {
          globalThis.game.instance.exports.memory.grow(pageCount);
        } catch {
          continue;
        }
      }
    });
    await site.page.evaluate(async () => {
      const { openInGame } = await import(new URL("game.js", location.href));
      const filesByPath = new Map([["large.replay", new Uint8Array(100 << 20)]]);
      openInGame({ kind: "replay", path: "large.replay", filesByPath }, { isRace: false });
    });
    await site.waitForText("#message", /^The game has run out of memory/);
    await assertJumpIsStored(site);
  });
}
