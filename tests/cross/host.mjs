// @ts-check
// Runs the verifier's WebAssembly build: node host.mjs teeter-cross.wasm F.replay...

import { readFileSync } from "node:fs";

/**
 * @typedef {object} Verifier
 * @property {WebAssembly.Memory} memory
 * @property {(length: number) => number} resize_buffer
 * @property {() => number} verify_buffer
 */

const [wasmPath, ...replayPaths] = process.argv.slice(2);
const module = await WebAssembly.compile(readFileSync(wasmPath));

// Yarn's dependencies import the browser's random number generator and clock. A deterministic run
// must not use them, so every import throws.
/** @type {Record<string, Record<string, () => never>>} */
const imports = {};
for (const { module: source, name } of WebAssembly.Module.imports(module)) {
  (imports[source] ??= {})[name] = () => {
    throw new Error(`the simulation called its host's ${name}`);
  };
}
const instance = await WebAssembly.instantiate(module, imports);
const verifier = /** @type {Verifier} */ (instance.exports);

/**
 * Resizes the verifier's buffer to `length` bytes, and returns a view of it.
 * @param {number} length
 * @returns {Uint8Array}
 */
function resizeBuffer(length) {
  // Resizing may grow the memory and replace `memory.buffer`, so that is read afterward.
  const address = verifier.resize_buffer(length);
  return new Uint8Array(verifier.memory.buffer, address, length);
}

for (const path of replayPaths) {
  const bytes = readFileSync(path);
  resizeBuffer(bytes.length).set(bytes);
  const line = new TextDecoder().decode(resizeBuffer(verifier.verify_buffer()));
  console.log(`${path}: ${line}`);
  if (!line.startsWith("ok")) process.exitCode = 1;
}
