// The JavaScript side of `catch_panic` in `crates/diagnostics/src/panics.rs`.

/**
 * Calls `operation`, and ignores a WebAssembly trap or a stack overflow. The caller detects that
 * `operation` did not finish.
 * @param {() => void} operation
 */
export function catchTrap(operation) {
  try {
    operation();
  } catch (error) {
    const isStackOverflow = error instanceof Error && ["RangeError", "InternalError"].includes(error.name);
    if (!(error instanceof WebAssembly.RuntimeError || isStackOverflow)) throw error;
  }
}
