// Tests the level editor and the sculptor, and sharing a level from them to another player's phone.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { createDirectory } from "./directories.mjs";
import { CONVERSATION_FILES, FRONTENDS, SHORT_LEVEL, inspectReplay } from "./fixtures.mjs";
import { SiteDriver, waitUntil } from "./site-driver.mjs";

const SCRIPT_PATH = "levels/level-1-files/talk.yarn";
/** Positions in the canvas, as fractions of its size, in the view that a new level opens with. */
const POSITIONS = { trackStart: [0.245, 0.58], beyondGoal: [0.81, 0.58], exitButton: [0.03, 0.04] };
/** The distances of this touch button from the canvas's left and bottom edges, in CSS pixels. */
const WALK_RIGHT_BUTTON = [126, 88];
/** The distances of this touch button from the canvas's right and bottom edges, in CSS pixels. */
const USE_BUTTON = [119, 91];

/** Opens the title screen, then the editor's level list, and then the row `rowIndex` of that list. */
async function openLevelMenuItem(site, frontend, rowIndex) {
  await site.openPage(`?play=${frontend}`);
  await site.waitForStart();
  await site.waitForFrames(2);
  await site.pressKeys("ArrowDown", "ArrowDown", "Enter", "Enter", ...Array(rowIndex).fill("ArrowDown"), "Enter");
  await site.waitForFrames(3);
}

async function clickCanvas(site, [xFraction, yFraction]) {
  const { x, y, width, height } = await (await site.page.$("canvas")).boundingBox();
  await site.page.mouse.move(x + xFraction * width, y + yFraction * height);
  await site.waitForFrames(2);
  await site.page.mouse.down();
  await site.page.mouse.up();
  await site.waitForFrames(4);
}

async function pressShortcut(site, key) {
  await site.page.keyboard.down("Control");
  await site.pressKeys(key);
  await site.page.keyboard.up("Control");
}

/** Inserts `text` into the focused field, as the browser does with pasted and composed text. */
function insertText(site, text) {
  return site.page.evaluate((text) => document.execCommand("insertText", false, text), text);
}

function waitForTextField(site) {
  return waitUntil(async () => assert.equal(await site.page.evaluate(() => document.activeElement.id), "text-field"));
}

/** Searches the palette for `query`, and places the best match at `position`. */
async function placeItem(site, query, position) {
  await site.pressKeys("Slash");
  await waitForTextField(site);
  await site.page.keyboard.type(query);
  await site.waitForFrames(2);
  await site.pressKeys("Enter");
  await clickCanvas(site, position);
}

/** Adds a character beside the player, and opens its conversation. */
async function addCharacter(site) {
  await placeItem(site, "character", POSITIONS.trackStart);
  await site.pressKeys("Enter");
  await waitForTextField(site);
  await site.waitForFrames(3);
}

function waitForStoredText(site, prefix, pattern) {
  return waitUntil(async () => assert.match(Object.values(await site.readStoredFiles(prefix)).join("\n"), pattern));
}

test("a level made with dialogue and a sculpture opens from its link in a clean profile, is finished by touch, and verifies natively", async (context) => {
  const author = await SiteDriver.create(context);
  await openLevelMenuItem(author, "2d", 0);
  await placeItem(author, "duck", POSITIONS.beyondGoal);
  // Enter opens the sculptor, and the brush key 1 then adds a shape with each click.
  await author.pressKeys("Enter");
  await author.waitForFrames(3);
  await author.pressKeys("1");
  await clickCanvas(author, [0.5, 0.55]);
  await pressShortcut(author, "s");
  await author.waitForText("#announcement", /^Saved level-1-files\/duck\.toml/);
  await clickCanvas(author, POSITIONS.exitButton);
  await addCharacter(author);
  await pressShortcut(author, "a");
  await insertText(author, "title: Start\n---\nMae: Café?\n===\n");
  await author.waitForFrames(2);
  const link = await author.captureClipboardWrite(() => author.page.click("#copy-link"));
  const { "levels/level-1-files/duck.toml": sculpture } = await author.readStoredFiles("levels/");
  await author.openPage();

  const visitor = await SiteDriver.create(context);
  const { page } = visitor;
  await page.setViewport({ width: 390, height: 640, hasTouch: true });
  await visitor.openLink(link);
  await visitor.waitForStart();
  const { y: top, width, height } = await (await page.$("canvas")).boundingBox();
  const tapScreen = async (x, distanceFromBottom) => {
    await page.touchscreen.touchStart(x, top + height - distanceFromBottom);
    await visitor.waitForFrames(3);
    await page.touchscreen.touchEnd();
    await visitor.waitForFrames(3);
  };
  // A tap on the character would start the conversation again.
  const tapSky = () => tapScreen(width / 2, 0.8 * height);
  await tapSky();
  // The Use button starts the conversation, and taps then reveal and dismiss its line.
  await tapScreen(width - USE_BUTTON[0], USE_BUTTON[1]);
  await waitUntil(async () => {
    await tapSky();
    await tapScreen(...WALK_RIGHT_BUTTON);
    assert.ok((await visitor.readInputRuns()).some(({ held }) => held.includes("right")));
  });
  await page.touchscreen.touchStart(WALK_RIGHT_BUTTON[0], top + height - WALK_RIGHT_BUTTON[1]);
  const [replay] = await waitUntil(async () => {
    const bestRuns = Object.values(await visitor.readStoredFiles("best/"));
    assert.equal(bestRuns.length, 1);
    return bestRuns;
  });
  await page.touchscreen.touchEnd();
  const tracePath = join(createDirectory(), "run.jsonl");
  assert.equal(inspectReplay("verify", replay, "--trace", tracePath).results[0].status, "identical");
  assert.match(readFileSync(tracePath, "utf8"), /"events":\["talk","line"\]/);
  assert.deepEqual(inspectReplay("info", replay).level_files, {
    "level-1-files/duck.toml": String(sculpture),
    "level-1-files/talk.yarn": "title: Start\n---\nMae: Café?\n===\n",
  });
});

for (const frontend of FRONTENDS) {
  test(`${frontend}: typed, pasted and copied text is autosaved when the page closes, restored and saved`, async (context) => {
    const site = await SiteDriver.create(context);
    await openLevelMenuItem(site, frontend, 0);
    await addCharacter(site);
    await site.page.keyboard.type("Mae: Tea!?");
    await site.pressKeys("Backspace", "Enter");
    await insertText(site, "Mae: ñ\nMae: Two\n");
    await site.waitForFrames(2);
    await pressShortcut(site, "a");
    const expectedText = /Mae: Tea!\nMae: ñ\nMae: Two\n/;
    assert.match(await site.captureClipboardWrite(() => pressShortcut(site, "c")), expectedText);

    // The level is the first row after New and Import.
    await openLevelMenuItem(site, frontend, 2);
    await site.waitForText("#announcement", /^Your unsaved changes were restored/);
    await pressShortcut(site, "s");
    await site.waitForText("#announcement", /^Saved level-1\.toml$/);
    await waitForStoredText(site, SCRIPT_PATH, expectedText);
    await waitForStoredText(site, "levels/level-1.toml", /\[\[character\]\]/);
    assert.deepEqual(await site.readStoredFiles("unsaved/"), {});
  });

  test(`${frontend}: Solve runs on a worker, and the editor imports a level from the file picker`, async (context) => {
    const site = await SiteDriver.create(context);
    await site.page.evaluateOnNewDocument(() => {
      globalThis.solveUpdates = [];
      globalThis.Worker = class extends Worker {
        constructor(...parameters) {
          super(...parameters);
          this.addEventListener("message", ({ data }) => globalThis.solveUpdates.push(JSON.parse(data.update)));
        }
      };
    });
    await site.openPage(`?play=${frontend}`);
    await site.waitForStart();
    const { "lines/tea.yarn": script } = CONVERSATION_FILES;
    await site.pickFiles("#import-level", { "short.toml": `dialogue = { file = "tea.yarn" }\n${SHORT_LEVEL}`, "tea.yarn": script });
    await waitForStoredText(site, "levels/short-1-files/tea.yarn", /Mae: Tea\?/);
    await site.waitForFrames(3);
    await site.pressKeys("s");
    const result = await waitUntil(async () => {
      const update = await site.page.evaluate(() => globalThis.solveUpdates.at(-1));
      return update?.Finished ?? assert.fail(JSON.stringify(update));
    });
    assert.ok(result.is_solved && result.route.at(-1)[0] > 7, JSON.stringify(result.route.at(-1)));
    await site.waitForFrames(3);
  });
}
