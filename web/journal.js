// A write-ahead journal in local storage. Its writes are synchronous, so they survive a tab that
// closes before IndexedDB commits. Release 0.1.0 stored its files under the same keys and in the
// same encoding, one byte per character, so recovering the journal also migrates them.

import { STORAGE_ROOT } from "./paths.js";

/** The value for a deleted file. No byte is encoded as this character. */
const TOMBSTONE = "\u0100";
/** Local storage holds about 5 MB, so a larger file goes only to IndexedDB. */
const MAX_FILE_BYTES = 2 << 20;
/** Limits the number of arguments in one call to `String.fromCharCode`. */
const CHUNK_BYTES = 8192;

/** Returns the local storage, or `undefined` if the browser blocks it. */
function openLocalStorage() {
  try {
    return localStorage;
  } catch {
    return undefined;
  }
}

const storage = openLocalStorage();

export function listPaths() {
  return Object.keys(storage ?? {}).filter((key) => key.startsWith(STORAGE_ROOT));
}

/**
 * Returns the content at `path`, or `undefined` if the entry is missing or is a deletion.
 * @param {string} path
 */
export function readEntry(path) {
  const text = storage?.getItem(path) ?? TOMBSTONE;
  return text === TOMBSTONE ? undefined : Uint8Array.from(text, (character) => character.charCodeAt(0));
}

/**
 * Records `bytes`, or a deletion if they are `undefined`. While the quota is exceeded, it deletes entries
 * from the end of `evictablePaths`. Returns whether the entry was written.
 * @param {string} path
 * @param {Uint8Array | undefined} bytes
 * @param {string[]} evictablePaths
 */
export function writeEntry(path, bytes, evictablePaths) {
  if (!storage || (bytes && bytes.length > MAX_FILE_BYTES)) return false;
  let text = bytes ? "" : TOMBSTONE;
  for (let offset = 0; bytes && offset < bytes.length; offset += CHUNK_BYTES) {
    text += Reflect.apply(String.fromCharCode, null, bytes.subarray(offset, offset + CHUNK_BYTES));
  }
  for (;;) {
    try {
      storage.setItem(path, text);
      return true;
    } catch {
      const evictedPath = evictablePaths.pop();
      if (!evictedPath) return false;
      removeEntry(evictedPath);
    }
  }
}

/** @param {string} path */
export function removeEntry(path) {
  storage?.removeItem(path);
}
