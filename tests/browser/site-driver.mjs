// Operates the site as a player does, and reads what the game has stored.

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { after } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { launchBrowser } from "./browser.mjs";
import { browserName, createDirectory, outputDirectory } from "./directories.mjs";
import { EMPTY_LEVEL, inspectReplay } from "./fixtures.mjs";
import { startServer } from "./server.mjs";

const TIMEOUT_MS = Number(process.env.TEETER_BROWSER_TIMEOUT_SECONDS ?? 120) * 1000;
const POLL_INTERVAL_MS = 100;

const browser = await launchBrowser();
after(() => browser.close());

/** Calls `check` until it does not throw, and returns its result. After a timeout, it rethrows. */
export async function waitUntil(check) {
  const deadline = Date.now() + TIMEOUT_MS;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(POLL_INTERVAL_MS);
    }
  }
}

export class SiteDriver {
  /** The page's uncaught exceptions and console errors. */
  errors = [];
  /** Any error that does not match this pattern fails the test. The default matches nothing. */
  expectedErrorPattern = /(?!)/;
  downloadDirectory = createDirectory();

  /** Opens a blank tab with empty storage, which is closed at the end of `testContext`. */
  static async create(testContext) {
    const site = new SiteDriver();
    const downloadBehavior = { policy: "allow", downloadPath: site.downloadDirectory };
    const browserContext = await browser.createBrowserContext({ downloadBehavior });
    site.server = await startServer();
    site.browserContext = browserContext;
    await site.openTab();
    testContext.after(async () => {
      const path = join(outputDirectory, `${testContext.name.replaceAll(/\W+/g, "-")}.png`);
      await site.page.screenshot({ path }).finally(() => browserContext.close());
      site.server.close();
      assert.deepEqual(site.errors.filter((error) => !site.expectedErrorPattern.test(error)), []);
    });
    return site;
  }

  /** Opens another tab with the same storage, and makes it `page`. Returns the previous one. */
  async openTab() {
    const previousPage = this.page;
    this.page = await this.browserContext.newPage();
    this.page.setDefaultTimeout(TIMEOUT_MS);
    this.page.on("pageerror", (error) => this.errors.push(String(error)));
    this.page.on("console", (message) => {
      if (message.type() === "error" || /INVALID_/.test(message.text())) this.errors.push(message.text());
    });
    return previousPage;
  }

  /** Starts `frontend` on `EMPTY_LEVEL`, and starts its simulation. */
  static async playEmptyLevel(testContext, frontend) {
    const site = await SiteDriver.create(testContext);
    await site.startLevel(frontend, { "empty.toml": EMPTY_LEVEL });
    // The simulation waits for its first input.
    await site.pressKeys("ShiftLeft");
    await site.waitForHeldActions();
    return site;
  }

  async openPage(query = "") {
    await this.page.goto(this.server.url + query);
  }

  /** Starts `frontend`, drops the files of a level, and waits until its run is being recorded. */
  async startLevel(frontend, contentsByPath) {
    await this.openPage(`?play=${frontend}`);
    const oldPaths = await this.listReplayPaths();
    await this.dropFiles(contentsByPath);
    await this.waitForStart();
    await waitUntil(async () => assert.notDeepEqual(await this.listReplayPaths(), oldPaths));
  }

  getText(selector) {
    return this.page.$eval(selector, (element) => element.textContent);
  }

  waitForText(selector, pattern) {
    return waitUntil(async () => assert.match(await this.getText(selector), pattern));
  }

  isVisible(selector) {
    return this.page.$eval(selector, (element) => element.checkVisibility());
  }

  waitForStart() {
    return waitUntil(async () => assert.ok(!(await this.isVisible("#cover")), await this.getText("#message")));
  }

  waitForFrames(count) {
    return this.page.evaluate(async (remainingCount) => {
      while (remainingCount--) await new Promise(requestAnimationFrame);
    }, count);
  }

  /** Presses and releases each of `keys`, and lets the game handle it before the next. */
  async pressKeys(...keys) {
    for (const key of keys) {
      await this.page.keyboard.press(key);
      await this.waitForFrames(2);
    }
  }

  /** Sends the canvas an event that the driver cannot produce, such as a key of another layout. */
  dispatchEvent(className, type, properties) {
    return this.page.$eval(
      "canvas",
      (canvas, className, type, properties) =>
        canvas.dispatchEvent(new globalThis[className](type, { bubbles: true, cancelable: true, ...properties })),
      className,
      type,
      properties,
    );
  }

  /** Writes `contentsByPath` to disk, and drops its top-level files and directories on the page. */
  async dropFiles(contentsByPath) {
    if (browserName === "chromium") {
      const directory = createDirectory(contentsByPath);
      const files = readdirSync(directory).map((name) => join(directory, name));
      const session = await this.page.createCDPSession();
      await this.page.evaluate(() => {
        globalThis.hasReceivedDrop = false;
        addEventListener("drop", () => (globalThis.hasReceivedDrop = true), { capture: true, once: true });
      });
      // Chromium may discard a synthetic drag while the page is starting the game.
      await waitUntil(async () => {
        for (const type of ["dragEnter", "dragOver", "drop"]) {
          if (await this.page.evaluate(() => globalThis.hasReceivedDrop)) return;
          await session.send("Input.dispatchDragEvent", { type, x: 9, y: 99, data: { items: [], files, dragOperationsMask: 1 } });
        }
        await this.page.waitForFunction(() => globalThis.hasReceivedDrop, { polling: POLL_INTERVAL_MS, timeout: 10_000 });
      });
    } else {
      const entries = Object.entries(contentsByPath).map(([path, content]) => [path, Buffer.from(content).toBase64()]);
      await this.page.evaluate(dispatchMockDrop, entries);
    }
  }

  /** Drops `contentsByPath` on the running game, and waits until the game has read the request. */
  async openFiles(contentsByPath) {
    await this.page.evaluate(() => {
      const { teeter } = globalThis;
      const { pollLaunchRequest } = teeter;
      globalThis.hasReadRequest = false;
      teeter.pollLaunchRequest = () => {
        const request = pollLaunchRequest();
        globalThis.hasReadRequest ||= request !== undefined;
        return request;
      };
    });
    await this.dropFiles(contentsByPath);
    await waitUntil(async () => assert.ok(await this.page.evaluate(() => globalThis.hasReadRequest)));
  }

  /** Picks `contentsByPath` in the file input `selector`. */
  async pickFiles(selector, contentsByPath) {
    const directory = createDirectory(contentsByPath);
    await (await this.page.$(selector)).uploadFile(...Object.keys(contentsByPath).map((path) => join(directory, path)));
  }

  /** Waits for a downloaded file whose name matches `pattern`, and returns its content. */
  waitForDownload(pattern) {
    return waitUntil(() => {
      const names = readdirSync(this.downloadDirectory);
      const name = names.find((name) => pattern.test(name));
      assert.ok(name && !names.some((name) => /\.(part|crdownload)$/.test(name)), `${pattern} in [${names}]`);
      const bytes = readFileSync(join(this.downloadDirectory, name));
      assert.notEqual(bytes.length, 0);
      return bytes;
    });
  }

  /** Writes `contentsByPath` to the local storage, in the encoding that release 0.1.0 defined. */
  writeStoredFiles(contentsByPath) {
    const entries = Object.entries(contentsByPath).map(([path, content]) => [path, Buffer.from(content).toString("latin1")]);
    return this.page.evaluate((entries) => entries.forEach(([path, text]) => localStorage.setItem(`teeter/${path}`, text)), entries);
  }

  /**
   * Returns the stored files whose paths start with `teeter/PREFIX`, as a new page would find them.
   * `includesJournal` selects whether to include those that are only in local storage.
   */
  async readStoredFiles(prefix = "", { includesJournal = true } = {}) {
    const entries = await this.page.evaluate(readStorage, `teeter/${prefix}`, includesJournal);
    return Object.fromEntries(entries.map(([path, base64]) => [path.slice("teeter/".length), Buffer.from(base64, "base64")]));
  }

  async readStoredJson(name) {
    return JSON.parse((await this.readStoredFiles(name))[name] ?? "null");
  }

  /** Returns the paths of the replays in `directory`, oldest first. */
  async listReplayPaths(directory = "replays") {
    const getTime = (path) => path.match(/\d{8}-\d{6}-\d{6}/)?.[0] ?? "";
    return Object.keys(await this.readStoredFiles(`${directory}/`)).sort((left, right) => getTime(left).localeCompare(getTime(right)));
  }

  /** Returns the newest automatically recorded replay, as it is stored. */
  async readLatestReplay() {
    const path = (await this.listReplayPaths()).at(-1);
    assert.ok(path, "expected a stored replay");
    return (await this.readStoredFiles(path))[path];
  }

  /** Runs `action`, and returns the text that the page then writes to the clipboard. */
  async captureClipboardWrite(action) {
    await this.page.evaluate(() => {
      globalThis.clipboardText = undefined;
      navigator.clipboard.writeText = async (text) => void (globalThis.clipboardText = text);
    });
    await action();
    return waitUntil(async () => (await this.page.evaluate(() => globalThis.clipboardText)) ?? assert.fail(await this.getText("#notice")));
  }

  /** Opens the query and fragment of `link`, which another driver's server may have made. */
  openLink(link) {
    const { search, hash } = new URL(link);
    return this.openPage(search + hash);
  }

  /** Returns the recorded input of the game in progress, as runs of ticks with the same held actions. */
  async readInputRuns() {
    await this.page.evaluate(async () => (await import(new URL("game.js", location.href))).flushRecording());
    return inspectReplay("inputs", await this.readLatestReplay()).inputs;
  }

  /** Waits until the simulation's latest input is exactly `expectedActions`. */
  waitForHeldActions(...expectedActions) {
    return waitUntil(async () => assert.deepEqual((await this.readInputRuns()).at(-1).held, expectedActions));
  }

  /** Waits until the simulation stops advancing. */
  waitForPause() {
    return waitUntil(async () => {
      const inputRuns = await this.readInputRuns();
      await this.waitForFrames(6);
      assert.deepEqual(await this.readInputRuns(), inputRuns);
    });
  }
}

/** Runs in the page, and returns the `[path, base64]` pairs of the stored files under `prefix`. */
async function readStorage(prefix, includesJournal) {
  await (await import(new URL("storage.js", location.href))).storageReady;
  // The journal is read first, because an entry leaves it only after it has reached the database.
  const journal = Object.entries(localStorage).filter(([path]) => includesJournal && path.startsWith(prefix));
  const range = IDBKeyRange.bound(prefix, `${prefix}\uffff`);
  const awaitRequest = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
  const database = await awaitRequest(indexedDB.open("teeter"));
  const store = database.transaction("files").objectStore("files");
  const [paths, contents] = await Promise.all([store.getAllKeys(range), store.getAll(range)].map(awaitRequest));
  database.close();
  const files = new Map(paths.map((path, index) => [path, contents[index].toBase64()]));
  for (const [path, text] of journal) {
    if (text === "\u0100") files.delete(path);
    else files.set(path, btoa(text));
  }
  return [...files];
}

/**
 * Runs in the page, and drops the `[path, base64]` pairs of `files`. WebDriver BiDi cannot drag
 * files, so the event carries a mock of the File and Directory Entries API.
 */
function dispatchMockDrop(files) {
  const listEntries = (prefix) => {
    const paths = files.map(([path]) => path).filter((path) => path.startsWith(prefix));
    return [...new Set(paths.map((path) => path.slice(prefix.length).split("/")[0]))].map((name) => {
      const base64 = files.find(([path]) => path === prefix + name)?.[1];
      const file = new File([Uint8Array.fromBase64(base64 ?? "")], name);
      const children = listEntries(`${prefix}${name}/`);
      return {
        name,
        fullPath: `/${prefix}${name}`,
        isFile: base64 !== undefined,
        isDirectory: base64 === undefined,
        file: (callback) => callback?.(file) ?? file,
        createReader: () => ({ readEntries: (callback) => callback(children.splice(0, 1)) }),
      };
    });
  };
  const items = listEntries("").map((entry) => ({ webkitGetAsEntry: () => entry, getAsFile: entry.file }));
  const event = Object.assign(new Event("drop", { bubbles: true, cancelable: true }), { dataTransfer: { items } });
  document.querySelector("main").dispatchEvent(event);
}
