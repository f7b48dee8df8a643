// Tests playing, watching and quitting, in both frontends.

import assert from "node:assert/strict";
import { test } from "node:test";
import { CONVERSATION_FILES, FRONTENDS, SHORT_LEVEL, inspectReplay, recordReplay } from "./fixtures.mjs";
import { SiteDriver, waitUntil } from "./site-driver.mjs";

const PAPER_COLOR = [0xff, 0xfa, 0xef];
const ACCENT_COLOR = [0xf8, 0xbd, 0x45];
const PLAYER_COLOR = [0xe4, 0x57, 0x3f];

/** Runs in the page, and sets `isAudible` when a running context plays samples that are not silent. */
function detectAudio() {
  const { start } = AudioBufferSourceNode.prototype;
  AudioBufferSourceNode.prototype.start = function (...parameters) {
    const hasSignal = this.buffer.getChannelData(0).some((sample) => Math.abs(sample) > 0.01);
    globalThis.isAudible ||= this.context.state === "running" && hasSignal;
    return start.apply(this, parameters);
  };
}

/** Returns the fraction of the pixels in `clip` whose channels are all within `tolerance` of `rgb`. */
async function measureColorFraction(page, clip, rgb, tolerance = 3) {
  const countPixels = async (base64, rgb, tolerance) => {
    const image = await createImageBitmap(new Blob([Uint8Array.fromBase64(base64)]));
    const context = new OffscreenCanvas(image.width, image.height).getContext("2d");
    context.drawImage(image, 0, 0);
    const pixels = new Uint32Array(context.getImageData(0, 0, image.width, image.height).data.buffer);
    const isMatch = (pixel) => rgb.every((value, channel) => Math.abs(((pixel >>> (8 * channel)) & 255) - value) <= tolerance);
    return pixels.filter(isMatch).length / pixels.length;
  };
  return page.evaluate(countPixels, await page.screenshot({ clip, encoding: "base64", captureBeyondViewport: false }), rgb, tolerance);
}

for (const frontend of FRONTENDS) {
  test(`${frontend}: a run played with keys is audible, marked, listed and verified natively`, async (context) => {
    const site = await SiteDriver.create(context);
    const { page } = site;
    await page.evaluateOnNewDocument(detectAudio);
    await site.startLevel(frontend, { "short.toml": SHORT_LEVEL });
    // M marks the run, which moves its replay file. Recording must continue in the moved file.
    await site.pressKeys("F3", "m", "Space");
    await site.waitForText("#announcement", /saved the replay as a marked run, under “Replays”$/);
    await page.keyboard.down("ArrowRight");
    await waitUntil(async () => assert.ok(await site.readStoredJson("progress.json")));
    await page.keyboard.up("ArrowRight");
    await waitUntil(async () => assert.ok(await page.evaluate(() => globalThis.isAudible)));

    // The cover lists the runs too, although no game is running there.
    await site.openPage();
    await page.click("#replay-menu summary");
    const summary = /Short <b>Walk: 2 parcels in \d:\d\d\.\d/.source;
    await site.waitForText("#replay-list", RegExp(`^Marked runs${summary}.+Best runs${summary}Copy link`));
    await page.click("#replay-list h2:last-of-type + .replay button");
    const replay = await site.waitForDownload(/^custom-level\.replay$/);
    assert.equal(inspectReplay("verify", replay).results[0].status, "identical");
    assert.ok(inspectReplay("inputs", replay).inputs.some(({ held }) => held.includes("jump")));

    // The other frontend changes the stored settings and progress, instead of replacing them.
    const otherFrontend = FRONTENDS.find((name) => name !== frontend);
    await site.startLevel(otherFrontend, { "other.toml": SHORT_LEVEL.replace("at = 9", "at = 1") });
    await site.pressKeys("F3");
    assert.equal((await site.readStoredJson("settings.json")).frame_times, false);
    await page.keyboard.down("ArrowRight");
    await waitUntil(async () => assert.equal(Object.keys((await site.readStoredJson("progress.json")).levels).length, 2));
  });

  test(`${frontend}: a renamed native replay plays back to the same hash, and is saved as a clip`, async (context) => {
    const site = await SiteDriver.create(context);
    const replay = recordReplay({ "short.toml": SHORT_LEVEL }, "20 jump\n150 right");
    await site.openPage(`?play=${frontend}`);
    await site.waitForStart();
    await site.dropFiles({ "broken.replay": "not a replay" });
    await site.waitForText("#announcement", /^broken\.replay: /);
    await site.openFiles({ "theirs.bin": replay });
    await site.pressKeys("End", "i", "g");
    assert.equal((await site.waitForDownload(/^short-.*\.gif$/)).toString("latin1", 0, 6), "GIF89a");
    await site.waitForText("#announcement", /^Saved the clip as the download short-[\d-]+\.gif$/);
    // Enter takes control at the replay's end, which records the whole run as the browser simulated it.
    await site.pressKeys("Enter");
    const expectedHash = inspectReplay("info", replay).hash;
    await waitUntil(async () => assert.equal(inspectReplay("info", await site.readLatestReplay()).hash, expectedHash));
  });

  test(`${frontend}: the viewer shows a conversation's line and choices, and its control bar does not cover the courier`, async (context) => {
    const site = await SiteDriver.create(context);
    const waitForFraction = (isExpected, ...parameters) =>
      waitUntil(async () => {
        const fraction = await measureColorFraction(site.page, ...parameters);
        assert.ok(isExpected(fraction), `expected ${isExpected} for ${JSON.stringify(parameters)}, got ${fraction}`);
      });
    await site.openPage(`?play=${frontend}`);
    await site.dropFiles({ "tea.replay": recordReplay(CONVERSATION_FILES, "9\n2 interact\n40") });
    await site.waitForStart();
    // These rectangles are inside the dialogue box and the selected choice, to the right of their text.
    const [lineArea, choiceArea] = [{ x: 300, y: 245, width: 150, height: 25 }, { x: 450, y: 183, width: 40, height: 6 }];
    await waitForFraction((fraction) => fraction === 1, lineArea, PAPER_COLOR);
    await waitForFraction((fraction) => fraction === 1, choiceArea, ACCENT_COLOR);
    await site.pressKeys("End", "Home");
    await waitForFraction((fraction) => fraction < 0.5, lineArea, PAPER_COLOR);

    // The track's camera `hook` keeps the ground at the bottom edge of the view.
    const level = "player = { at = 20, parcels = 0 }\ntrack = [{ hook = -0.4, points = [[0, 0, 0], [40, 0, 0]] }]";
    await site.openFiles({ "hook.replay": recordReplay({ "hook.toml": level }, "5") });
    // The bar's top edge is at y = 293. Without the bar, the courier's red uniform is below that edge.
    const [areaAboveBar, areaOfBar] = [243, 303].map((y) => ({ x: 220, y, width: 200, height: 50 }));
    await site.pressKeys("h");
    await waitForFraction((fraction) => fraction > 0.003, areaOfBar, PLAYER_COLOR, 40);
    await site.pressKeys("h");
    await waitForFraction((fraction) => fraction === 0, areaOfBar, PLAYER_COLOR, 40);
    await waitForFraction((fraction) => fraction > 0.003, areaAboveBar, PLAYER_COLOR, 40);
  });

  test(`${frontend}: a linked level with sculptures opens, and its unfinished run verifies`, async (context) => {
    const site = await SiteDriver.create(context);
    await site.openPage(`?play=${frontend}&level=bath-time&seed=7`);
    await site.waitForStart();
    await site.pressKeys("ShiftLeft");
    await site.waitForHeldActions();
    await site.page.click("#replay-menu summary");
    await site.waitForText("#replay-list", /^Latest runsBath Time: unfinished, \d:\d\d\.\d/);
    await site.page.click("#replay-list button");
    const replay = await site.waitForDownload(/^bath-time-.*\.replay$/);
    assert.equal(inspectReplay("info", replay).seed, 7);
    assert.equal(inspectReplay("verify", replay).results[0].status, "identical");
  });

  test(`${frontend}: Quit returns to the cover, with the run complete`, async (context) => {
    const site = await SiteDriver.playEmptyLevel(context, frontend);
    // Up wraps around to Quit, the last item of the pause menu.
    await site.pressKeys("Escape", "ArrowUp");
    await Promise.all([site.page.waitForNavigation(), site.page.keyboard.press("Enter")]);
    assert.equal(site.page.url(), site.server.url);
    await site.waitForText("#message", /^Carry the parcels/);
    assert.equal(inspectReplay("info", await site.readLatestReplay()).cut_off, false);
  });
}
