// Runs the editor's level solver, which searches for inputs that finish a level, on a Web Worker,
// for `crates/shell/src/background_solve.rs`.

/**
 * Returns a class. Each instance runs one search, on a worker that loads `frontend`'s wasm module.
 * @param {import("./frontends.js").Frontend} frontend
 */
export function createSolverWorkerClass({ module, bindingsPath }) {
  return class SolverWorker {
    #worker = new Worker("solver-worker.js", { type: "module" });
    /** @type {string[]} */
    #updates = [];

    /** @param {string} request */
    constructor(request) {
      this.#worker.onmessage = ({ data }) => this.#addUpdate(data);
      this.#worker.onerror = (event) => {
        // Otherwise the page would treat the error as its own, and stop the game.
        event.preventDefault();
        this.#addUpdate({ update: JSON.stringify({ Failed: event.message || "it could not be downloaded" }), isLast: true });
      };
      this.#worker.postMessage({ module, bindingsPath, request });
    }

    /** @param {{ update: string, isLast: boolean }} message */
    #addUpdate({ update, isLast }) {
      this.#updates.push(update);
      if (isLast) this.terminate();
    }

    takeUpdate() {
      return this.#updates.shift();
    }

    terminate() {
      this.#worker.terminate();
    }
  };
}
