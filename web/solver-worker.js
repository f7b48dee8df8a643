// The Web Worker that `solver.js` starts. It runs the game's WebAssembly module, whose `main` finds
// the solve request, runs the search and then exits with a trap, so it never opens a window.

import { catchTrap } from "./trap.js";

addEventListener("message", async ({ data: { module, bindingsPath, request } }) => {
  let hasFinished = false;
  /** @type {(update: string, isLast: boolean) => void} */
  const postSolveUpdate = (update, isLast) => {
    if (!hasFinished) postMessage({ update, isLast });
    hasFinished ||= isLast;
  };
  const reportFatalError = (/** @type {unknown} */ error) => postSolveUpdate(JSON.stringify({ Failed: String(error) }), true);
  Object.assign(globalThis, { teeter: { catchTrap, getSolveRequest: () => request, postSolveUpdate, reportFatalError } });
  try {
    const bindings = await import(bindingsPath);
    // Stubs for the imports that gl.js provides on the page.
    const env = new Proxy({}, { get: (_, name) => () => reportFatalError(`a worker cannot call ${String(name)}`) });
    const { exports } = await WebAssembly.instantiate(/** @type {WebAssembly.Module} */ (module), { env, [bindingsPath]: bindings });
    bindings.__wbg_set_wasm(exports);
    /** @type {() => void} */ (exports.__wbindgen_start)();
  } catch (error) {
    reportFatalError(error);
  }
});
