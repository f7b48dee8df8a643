// Downloads and instantiates a frontend's WebAssembly module.

import { canvas, createElement, getElement } from "./dom.js";
import { DownloadError, fetchBytes } from "./download.js";

/**
 * A program's entry point, and the functions that `teeter-shell` exports to the page.
 * @typedef {object} Frontend
 * @property {() => void} start Runs the program's `main`. A page can start only one frontend.
 * @property {WebAssembly.Module} module
 * @property {string} bindingsPath The path of the module's wasm-bindgen script, which is also that script's import module name.
 * @property {() => void} autosaveDraft Autosaves an edit in progress.
 * @property {() => string | undefined} copyCurrentLevelLink Returns a message on failure.
 * @property {() => string} exportBackup Downloads all the player's data, and returns a message.
 * @property {(text: string) => void} sendText
 * @property {() => void} flushRecording Stores the run in progress as a complete replay.
 * @property {(bytes: Uint8Array) => string | undefined} summarizeReplay
 * @property {(code: string) => boolean} capturesKey
 * @property {(code: string, isDown: boolean) => void} sendKey
 * @property {(code: string, key: string) => void} sendKeyMapping
 * @property {(x: number, y: number, previousButtons: number, buttons: number) => void} sendPointer
 * @property {(type: string, id: number, x: number, y: number, scaleFactor: number) => void} sendTouch
 * @property {(scaleFactor: number) => boolean} sendTouchscreen Selects the touch layout.
 * @property {(notches: number) => void} sendWheel
 * @property {(pixels: number, scaleFactor: number) => void} sendPixelScroll
 * @property {(hasFocus: boolean) => void} sendFocus
 * @property {(isFullscreen: boolean) => void} sendFullscreen
 */

/**
 * The globals of miniquad's gl.js.
 * @type {Record<string, any>}
 */
const miniquad = globalThis;

/** @type {Partial<Record<import("./link.js").FrontendName, Promise<Frontend>>>} */
const frontendsByName = {};

/**
 * Loads gl.js, and returns the imports that it provides.
 * @returns {Promise<WebAssembly.Imports>}
 */
async function loadMiniquad() {
  await new Promise((resolve, reject) => {
    const onerror = () => reject(new DownloadError("gl.js"));
    document.head.append(createElement("script", { src: "gl.js", onload: resolve, onerror }));
  });
  const { env } = miniquad.importObject;
  // miniquad imports this function, but gl.js does not define it.
  env.glDepthMask = (/** @type {number} */ flag) => miniquad.gl.depthMask(flag !== 0);
  // miniquad requests an unsized depth format, which WebGL 2 rejects.
  const { glTexImage2D } = env;
  const { DEPTH_COMPONENT, DEPTH_COMPONENT16 } = WebGL2RenderingContext;
  /** @type {(...parameters: number[]) => void} */
  env.glTexImage2D = (target, level, format, ...rest) =>
    glTexImage2D(target, level, format === DEPTH_COMPONENT ? DEPTH_COMPONENT16 : format, ...rest);
  // gl.js does not catch a rejected full-screen request. `input.js` reports the resulting state.
  env.sapp_set_fullscreen = (/** @type {number} */ flag) =>
    (flag ? canvas.requestFullscreen() : document.exitFullscreen()).catch(() => {});
  return miniquad.importObject;
}

/**
 * @param {import("./link.js").FrontendName} name
 * @returns {Promise<Frontend>}
 */
async function instantiateFrontend(name) {
  const bindingsName = `teeter-${name}_bg.js`;
  const bindingsPath = `./${bindingsName}`;
  const progressBar = getElement("download-progress", HTMLProgressElement);
  const bindingsPromise = import(bindingsPath).catch(() => Promise.reject(new DownloadError(bindingsName)));
  // A response may have no Content-Length, so `scripts/site` records the size.
  let [receivedBytes, totalBytes] = [0, Infinity];
  const updateProgressBar = () => (progressBar.value = receivedBytes / totalBytes);
  const [bindings, bytes, imports] = await Promise.all([
    bindingsPromise,
    fetchBytes(`teeter-${name}_bg.wasm.gzip`, (byteCount) => {
      receivedBytes = byteCount;
      updateProgressBar();
    }),
    name === "2d" ? loadMiniquad() : {},
    bindingsPromise.then(({ MODULE_BYTES }) => {
      totalBytes = MODULE_BYTES;
      updateProgressBar();
    }),
  ]);
  const { instance, module } = await WebAssembly.instantiate(bytes, { ...imports, [bindingsPath]: bindings });
  const { exports } = instance;
  bindings.__wbg_set_wasm(exports);
  if (name === "2d") Object.assign(miniquad, { wasm_memory: exports.memory, wasm_exports: exports });
  return { ...bindings, module, bindingsPath, start: exports.__wbindgen_start };
}

/**
 * Returns the frontend `name`, which is downloaded only once. After a failure, the next call retries.
 * @param {import("./link.js").FrontendName} name
 */
export function loadFrontend(name) {
  return (frontendsByName[name] ??= instantiateFrontend(name).catch((error) => {
    delete frontendsByName[name];
    throw error;
  }));
}

/** Returns the 2D frontend if it was requested, or else the 3D one, which needs no gl.js. */
export function loadAnyFrontend() {
  return frontendsByName["2d"] ?? loadFrontend("3d");
}
