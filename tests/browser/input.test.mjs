// Tests the keyboard, the mouse, a trackpad, a gamepad and full screen, in both frontends.

import assert from "node:assert/strict";
import { test } from "node:test";
import { EMPTY_LEVEL, FRONTENDS, recordReplay } from "./fixtures.mjs";
import { SiteDriver, waitUntil } from "./site-driver.mjs";

/** A point to the right of the courier, and near enough that it walks instead of running. */
const WALK_TARGET = [420, 250];

/** Presses `key` while `modifiers` are held, and returns whether the page cancelled that press. */
async function isPressCancelled({ page }, key, ...modifiers) {
  await page.evaluate(() => addEventListener("keydown", (event) => (globalThis.lastKeyDown = event), true));
  for (const modifier of modifiers) await page.keyboard.down(modifier);
  await page.keyboard.press(key);
  for (const modifier of modifiers) await page.keyboard.up(modifier);
  return page.evaluate(() => globalThis.lastKeyDown.defaultPrevented);
}

/** Sends a press or release of the physical key `code`, which types `key` in the tested layout. */
function sendKey(site, type, code, key) {
  return site.dispatchEvent("KeyboardEvent", type, { code, key });
}

async function countPresses(site, action) {
  const heldStates = (await site.readInputRuns()).map(({ held }) => held.includes(action));
  return heldStates.filter((isHeld, index) => isHeld && !heldStates[index - 1]).length;
}

for (const frontend of FRONTENDS) {
  test(`${frontend}: mouse buttons combine, and are released outside the canvas and by a change of tab`, async (context) => {
    const site = await SiteDriver.playEmptyLevel(context, frontend);
    const { mouse } = site.page;
    await mouse.move(...WALK_TARGET);
    await mouse.down();
    await site.waitForHeldActions("right");
    await mouse.down({ button: "right" });
    await site.waitForHeldActions("right", "jump");
    await mouse.up();
    await site.waitForHeldActions("jump");
    await mouse.up({ button: "right" });
    await site.waitForHeldActions();

    await mouse.down();
    await site.waitForHeldActions("right");
    // The top bar is outside the canvas.
    await mouse.move(WALK_TARGET[0], 5);
    await mouse.up();
    await site.waitForHeldActions();

    await mouse.move(...WALK_TARGET);
    await mouse.down();
    await site.waitForHeldActions("right");
    // The button is never released, because the page would not receive that event in another tab.
    const otherTab = await site.page.browserContext().newPage();
    await otherTab.bringToFront();
    await waitUntil(async () => assert.ok(await site.page.evaluate(() => document.hidden)));
    await otherTab.close();
    await site.page.bringToFront();
    await site.waitForPause();
    await site.pressKeys("Escape");
    await site.waitForHeldActions();
  });

  test(`${frontend}: the browser's shortcuts are not cancelled, and Tab reaches the top bar`, async (context) => {
    const site = await SiteDriver.playEmptyLevel(context, frontend);
    // These are synthetic events, because a real one would leave the page.
    for (const properties of [
      { code: "F5", key: "F5" },
      { code: "ArrowLeft", key: "ArrowLeft", altKey: true },
      { code: "KeyR", key: "r", ctrlKey: true },
      { code: "KeyR", key: "r", metaKey: true },
    ]) {
      assert.ok(await site.dispatchEvent("KeyboardEvent", "keydown", properties), `${properties.code} was cancelled`);
    }
    assert.ok(await isPressCancelled(site, "Space"));
    await waitUntil(async () => assert.equal(await countPresses(site, "jump"), 1));
    assert.equal(await countPresses(site, "left"), 0);
    assert.equal((await site.listReplayPaths()).length, 1, "expected no restart");
    await site.pressKeys("Tab", "Tab");
    assert.equal(await site.page.evaluate(() => document.activeElement.id), "open");
    await site.waitForPause();
  });

  test(`${frontend}: punctuation, keypad keys, Alt and Tab can be bound`, async (context) => {
    const site = await SiteDriver.playEmptyLevel(context, frontend);
    // Open the pause menu, and then Settings, Controls and Keys.
    await site.pressKeys("Escape", "ArrowDown", "ArrowDown", "ArrowDown", "Enter", "ArrowDown", "Enter", "Enter");
    // The first rows of that page, in order.
    const keysByAction = { left: "/", right: "'", up: "NumpadAdd", down: "Tab", run: "Alt" };
    for (const key of Object.values(keysByAction)) await site.pressKeys("Enter", key, "ArrowDown");
    await site.pressKeys("Escape", "Escape", "Escape", "Escape");
    for (const [action, key] of Object.entries(keysByAction)) {
      await site.page.keyboard.down(key);
      await site.waitForHeldActions(action);
      await site.page.keyboard.up(key);
    }
    // Now that Alt is bound, the game handles a combination with it.
    assert.ok(await isPressCancelled(site, "Space", "Alt"));
  });

  test(`${frontend}: gameplay controls use the physical key, and shortcuts use the layout's character`, async (context) => {
    const site = await SiteDriver.playEmptyLevel(context, frontend);
    // The US layout's A key, in the French and the Russian layout.
    for (const key of ["q", "ф"]) {
      await sendKey(site, "keydown", "KeyA", key);
      await site.waitForHeldActions("lean_left");
      await sendKey(site, "keyup", "KeyA", key);
      await site.waitForHeldActions();
    }
    await site.openFiles({ "a.replay": recordReplay({ "empty.toml": EMPTY_LEVEL }, "2 right") });
    // G saves a clip in the viewer. In the Dvorak layout, it is on the physical key `KeyU`.
    for (const type of ["keydown", "keyup"]) await sendKey(site, type, "KeyU", "g");
    await site.waitForText("#announcement", /^Saved the clip/);
  });

  test(`${frontend}: one trackpad swipe or wheel notch is one press of up or down`, async (context) => {
    const site = await SiteDriver.playEmptyLevel(context, frontend);
    await site.page.mouse.move(...WALK_TARGET);
    await site.page.$eval("canvas", async (canvas) => {
      for (let frame = 0; frame < 12; frame++) {
        for (const deltaY of [-2, -3]) canvas.dispatchEvent(new WheelEvent("wheel", { deltaY, cancelable: true }));
        await new Promise(requestAnimationFrame);
      }
    });
    await site.dispatchEvent("WheelEvent", "wheel", { deltaY: 3, deltaMode: 1 });
    await waitUntil(async () => assert.equal(await countPresses(site, "down"), 1));
    assert.equal(await countPresses(site, "up"), 1);
  });

  test(`${frontend}: the first press of each gamepad button triggers its action`, async (context) => {
    const site = await SiteDriver.create(context);
    // As in a real browser, the gamepad is hidden until one of its buttons is pressed.
    await site.page.evaluateOnNewDocument(() => {
      Navigator.prototype.getGamepads = () => {
        if (globalThis.pressedIndex === undefined) return [null];
        const createButton = (_, index) => ({ pressed: index === globalThis.pressedIndex, value: Number(index === globalThis.pressedIndex) });
        const buttons = Array.from({ length: 17 }, createButton);
        return [{ id: "Mock", index: 0, connected: true, mapping: "standard", axes: [0, 0, 0, 0], buttons }];
      };
    });
    await site.startLevel(frontend, { "empty.toml": EMPTY_LEVEL });
    for (const [index, action] of [[0, "jump"], [2, "interact"], [15, "right"], [6, "lean_left"]]) {
      await site.page.evaluate((index) => (globalThis.pressedIndex = index), index);
      await site.waitForHeldActions(action);
    }
  });

  test(`${frontend}: the full-screen setting follows the browser's state, and leaving full screen pauses`, async (context) => {
    const site = await SiteDriver.playEmptyLevel(context, frontend);
    const waitForState = (isFullscreen) =>
      waitUntil(async () => {
        assert.equal(await site.page.evaluate(() => document.fullscreenElement !== null), isFullscreen);
        assert.equal((await site.readStoredJson("settings.json")).fullscreen, isFullscreen);
      });
    await site.pressKeys("F11");
    await waitForState(true);
    // The browser does this on Esc, and does not pass the key to the page.
    await site.page.evaluate(() => document.exitFullscreen());
    await waitForState(false);
    await site.waitForPause();

    // A page that loads with the setting on must wait for a user gesture.
    await site.writeStoredFiles({ "settings.json": '{"format": 1, "fullscreen": true}' });
    await site.page.evaluateOnNewDocument(() => {
      // The driver's scripts count as gestures, so this mock counts only key presses.
      const userActivation = { isActive: false };
      Object.defineProperty(navigator, "userActivation", { value: userActivation });
      addEventListener("keydown", () => (userActivation.isActive = true), true);
    });
    await site.openPage(`?play=${frontend}`);
    await site.waitForStart();
    await site.waitForFrames(4);
    assert.equal(await site.page.evaluate(() => document.fullscreenElement), null);
    await site.pressKeys("ArrowDown");
    await waitForState(true);

    // A refused request turns the setting off.
    await site.pressKeys("F11");
    await waitForState(false);
    await site.page.$eval("canvas", (canvas) => {
      canvas.requestFullscreen = () => {
        globalThis.wasRefused = true;
        // A browser refuses full screen for an element that is not in the document.
        return document.createElement("div").requestFullscreen();
      };
    });
    await site.pressKeys("F11");
    await waitUntil(async () => assert.ok(await site.page.evaluate(() => globalThis.wasRefused)));
    await waitForState(false);
  });
}
