// The game's life cycle, and the `teeter` global that `crates/shell/src/platform/browser.rs` calls.

import { resumeAudioOnUserGesture, stopAudio } from "./audio.js";
import * as disk from "./disk.js";
import { canvas, getElement } from "./dom.js";
import { DownloadError } from "./download.js";
import { getFont, loadFonts, pollCompleteFonts } from "./fonts.js";
import { decodeFragment } from "./fragment.js";
import { loadFrontend } from "./frontends.js";
import { reportNewGamepadsAsReleased } from "./gamepads.js";
import { forwardInput } from "./input.js";
import { formatLink, parseLink } from "./link.js";
import { announceNotification, hideCover, showCover, showNotice } from "./messages.js";
import { describeStoragePaths } from "./paths.js";
import { copyLink } from "./share.js";
import { createSolverWorkerClass } from "./solver.js";
import { storageReady } from "./storage.js";
import { forwardText, setTextInput, writeClipboard } from "./text-input.js";
import { catchTrap } from "./trap.js";

/** `getError` waits for the GPU, so it is not called on every frame. */
const GRAPHICS_CHECK_INTERVAL_MS = 2000;
const NO_WEBGL_MESSAGE =
  "Teeter needs WebGL 2, which this browser does not provide. Turn on its hardware acceleration, update the graphics driver, or use another browser.";
const CONTEXT_LOST_MESSAGE =
  "The browser has reset the game's graphics, which happens when the driver restarts or its memory runs out.";
const GRAPHICS_MEMORY_MESSAGE = "The graphics driver has run out of memory. The picture book needs less than the diorama.";
const OUT_OF_MEMORY_MESSAGE = "The game has run out of memory. Closing other tabs may help.";

const { link, errors: linkErrors } = parseLink(location.search);
/** The URL fragment, which may contain a shared file. */
let fragment = location.hash;
/** @type {"idle" | "running" | "stopped"} */
let gameState = "idle";
/** @type {import("./frontends.js").Frontend | undefined} */
let frontend;
/**
 * The launch requests that the game has not yet read. The first one starts the game.
 * @type {{ level?: string, seed?: string, replay?: string, race?: string, edit?: boolean }[]}
 */
const pendingRequests = [{ level: link.level, seed: link.seed }];
/** @type {string[]} */
const pendingImportPaths = [];

/** Stores the run in progress as a complete replay. It works even after a panic. */
export function flushRecording() {
  frontend?.flushRecording();
}

/** Stores the run and the edit in progress, because the page may be discarded without another event. */
function saveWork() {
  flushRecording();
  if (gameState === "running") frontend?.autosaveDraft();
}

export function copyCurrentLevelLink() {
  const message = gameState === "running" && frontend ? frontend.copyCurrentLevelLink() : "Start a game first, and then open a level.";
  if (message) showNotice(describeStoragePaths(message));
}

/**
 * Stops the game, and shows `message` on the cover (the page's overlay). Only the first call has
 * an effect, because any later error is a consequence of the first.
 * @param {string} message
 */
function stopGame(message) {
  if (gameState === "stopped") return;
  gameState = "stopped";
  showCover(message, { hasChoices: true });
  stopAudio();
  if (document.fullscreenElement) document.exitFullscreen();
  // The game may be the caller and is not reentrant, so the flush waits until it has returned or trapped.
  queueMicrotask(flushRecording);
}

/** @param {string} cause */
function reportFailure(cause) {
  // A lost context makes graphics calls fail before the browser sends its event.
  const isContextLost = frontend && canvas.getContext("webgl2")?.isContextLost();
  const advice = "Your progress and replays are kept. Choose a game to try again.";
  stopGame(`${isContextLost ? CONTEXT_LOST_MESSAGE : cause}\n${advice}`);
}

/** @param {unknown} error */
function reportException(error) {
  if (error instanceof DownloadError) {
    return stopGame(`The game could not be downloaded (${error.message}).\nCheck your connection, and choose a game to try again.`);
  }
  // A panic reports its message before it traps. A failed allocation traps without one.
  const isAllocationFailure = error instanceof WebAssembly.RuntimeError && /unreachable/.test(error.message);
  const isOutOfMemory = isAllocationFailure || /out of memory|allocat.*memory/i.test(String(error));
  reportFailure(isOutOfMemory ? OUT_OF_MEMORY_MESSAGE : `The game has stopped: ${error}`);
}

/** The functions that the game calls on the `teeter` global. */
const hostFunctions = {
  disk,
  catchTrap,
  getFont,
  pollCompleteFonts,
  setTextInput,
  writeClipboard,
  // Only `solver-worker.js` has a solve request.
  getSolveRequest: () => undefined,
  showFilePicker: (/** @type {string} */ id) => getElement(id, HTMLInputElement).click(),
  /** @type {(stem: string, pack: Uint8Array) => void} */
  copyLevelLink: (stem, pack) => void copyLink("level", `${stem}.pack`, pack.slice()),
  pollLaunchRequest: () => JSON.stringify(pendingRequests.shift()),
  takeImportPath: () => pendingImportPaths.shift(),
  canEnterFullscreen: () => navigator.userActivation.isActive,
  onStart: hideCover,
  onExit() {
    if (gameState === "running") location.assign(location.pathname);
  },
  /** @param {string} message */
  publishNotification(message) {
    const text = describeStoragePaths(message);
    announceNotification(text);
    return text;
  },
  /** @param {string} message */
  reportFatalError: (message) => reportFailure(`The game has stopped: ${message}`),
  /** @param {string} message */
  reportInvalidLevel(message) {
    delete link.level;
    fragment = "";
    stopGame(`The link's level cannot be opened: ${message}\nChoose a game to start from its title screen.`);
  },
};
Object.assign(globalThis, { teeter: hostFunctions });

/** Makes the game start on the file in the URL fragment, if there is one. */
async function openFragment() {
  const sharedFile = await decodeFragment(fragment);
  // A file that was dropped on the cover has priority.
  if (!sharedFile || pendingRequests.length > 1) return;
  disk.setOpenedFiles("run", new Map([[sharedFile.path, sharedFile.bytes]]));
  pendingRequests[0] = sharedFile.request;
}

/** Stops the game if WebGL has failed to allocate memory, for which it sends no event. */
function checkGraphicsMemory() {
  const context = gameState === "running" ? canvas.getContext("webgl2") : null;
  if (context && context.getError() === context.OUT_OF_MEMORY) reportFailure(GRAPHICS_MEMORY_MESSAGE);
}

/** Makes `stopGame` end either frontend's loop, including a frame that is already scheduled. */
function skipFramesWhenStopped() {
  const scheduleFrame = requestAnimationFrame;
  globalThis.requestAnimationFrame = (callback) => scheduleFrame((time) => gameState === "stopped" || callback(time));
}

/** Returns whether the browser can create a WebGL 2 context. */
function hasWebGl2() {
  return document.createElement("canvas").getContext("webgl2") !== null;
}

/** @param {import("./link.js").FrontendName} name */
async function runFrontend(name) {
  gameState = "running";
  if (!hasWebGl2()) return stopGame(NO_WEBGL_MESSAGE);
  showCover("Fetching the parcels…", { hasChoices: false });
  skipFramesWhenStopped();
  resumeAudioOnUserGesture();
  reportNewGamepadsAsReleased();
  addEventListener("error", (event) => reportException(event.error ?? event.message));
  canvas.addEventListener("webglcontextlost", () => reportFailure(CONTEXT_LOST_MESSAGE));
  document.addEventListener("visibilitychange", saveWork);
  addEventListener("pagehide", saveWork);
  try {
    await openFragment();
  } catch (error) {
    fragment = "";
    return stopGame(`${error instanceof Error ? error.message : error}\nChoose a game to start from its title screen.`);
  }
  try {
    [frontend] = await Promise.all([loadFrontend(name), loadFonts(".subset.ttf"), storageReady]);
    Object.assign(hostFunctions, { SolverWorker: createSolverWorkerClass(frontend) });
    forwardInput(frontend);
    forwardText(frontend);
    frontend.start();
    setInterval(checkGraphicsMemory, GRAPHICS_CHECK_INTERVAL_MS);
  } catch (error) {
    reportException(error);
  }
}

/** Starts the frontend that the URL names, or shows the URL's invalid parameters. */
export function startFromUrl() {
  if (linkErrors.length > 0) {
    showCover([...linkErrors, "Choose a game to follow the rest of the link."].join("\n"), { hasChoices: true });
  } else if (link.play) {
    runFrontend(link.play);
  }
}

/**
 * Starts the frontend `name`, and puts it in the URL so that a reload starts it again.
 * @param {import("./link.js").FrontendName} name
 */
export function startGame(name) {
  const url = formatLink({ ...link, play: name }) + fragment;
  if (gameState !== "idle") {
    // A page can run only one game, so a retry reloads it. `location.assign` would not reload if
    // only the fragment differed.
    history.replaceState(null, "", url);
    return location.reload();
  }
  history.pushState(null, "", url);
  runFrontend(name);
}

/**
 * Passes a selected file to the game, and starts the game if necessary.
 * @param {Awaited<ReturnType<typeof import("./file-selection.js").selectFileToOpen>>} selection
 * @param {{ isRace?: boolean, isEdit?: boolean }} options Whether to race a replay instead of watching it, and
 * whether to import a level into the editor instead of playing it.
 */
export function openInGame({ kind, path, filesByPath }, { isRace, isEdit }) {
  if (gameState === "stopped") throw new Error("Start the game again, and then open the file.");
  disk.setOpenedFiles(kind === "progress" ? kind : "run", filesByPath);
  if (kind === "progress") pendingImportPaths.push(path);
  else if (isEdit) pendingRequests.push({ level: path, edit: true });
  else if (kind === "replay") pendingRequests.push(isRace ? { race: path } : { replay: path });
  else pendingRequests.push({ level: path });
  if (gameState === "idle") startGame(link.play ?? "2d");
  canvas.focus();
}
