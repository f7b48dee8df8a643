// The file system behind `crates/runner/src/disk/browser.rs`: the game's stored files, and the files
// that the player has opened.

import { downloadFile } from "./dom.js";
import { STORAGE_ROOT, getFileName } from "./paths.js";
import { getContent, listPaths, setContent } from "./storage.js";

/** A file that is written to one of these directories is downloaded instead. */
const DOWNLOAD_PATH_PATTERN = /^teeter\/(clips|downloads)\//;
/** Persistent storage is requested only when one of these paths is first written, because Firefox prompts for it. */
const PERSISTENT_PATH_PATTERN = /^teeter\/(progress\.json|levels\/|unsaved\/)/;

let hasRequestedPersistence = false;
/** @type {Record<"run" | "progress", Map<string, Uint8Array>>} */
const openedFilesByPurpose = { run: new Map(), progress: new Map() };

/**
 * Replaces the files that the player has opened for `purpose`. They are read-only, and are kept only in
 * memory. Each purpose has its own map, so that importing progress does not discard the files that
 * a running level reads later, such as a portal's destination.
 * @param {keyof typeof openedFilesByPurpose} purpose
 * @param {Map<string, Uint8Array>} filesByPath
 */
export function setOpenedFiles(purpose, filesByPath) {
  openedFilesByPurpose[purpose] = filesByPath;
}

/**
 * Returns the opened file at `path`, or else the only one with the same name in any letter case.
 * A file picker does not report directories, so a level's files may have no directory prefix.
 * @param {string} path
 */
function findOpenedFile(path) {
  const openedFiles = new Map([...openedFilesByPurpose.run, ...openedFilesByPurpose.progress]);
  const name = getFileName(path).toLowerCase();
  const matches = [...openedFiles].filter(([path]) => getFileName(path).toLowerCase() === name);
  return openedFiles.get(path.replace(/^\.\//, "")) ?? (matches.length === 1 ? matches[0][1] : undefined);
}

/** @param {string} path */
export function readFile(path) {
  return path.startsWith(STORAGE_ROOT) ? getContent(path) : findOpenedFile(path);
}

/** @param {string} path */
export function getFileLength(path) {
  return readFile(path)?.length;
}

/**
 * Returns the names of the stored files and subdirectories in `directory`.
 * @param {string} directory
 */
export function listDirectory(directory) {
  const paths = listPaths().filter((path) => path.startsWith(`${directory}/`));
  return [...new Set(paths.map((path) => path.slice(directory.length + 1).split("/")[0]))];
}

/** @param {string} path */
export function removeFile(path) {
  if (getContent(path)) setContent(path, undefined);
}

/**
 * @param {string} path
 * @param {Uint8Array} bytes A view of the game's memory.
 * @returns {string | undefined} An error message, on failure.
 */
export function writeFile(path, bytes) {
  if (!path.startsWith(STORAGE_ROOT)) return "a browser can save files only among the game's own";
  if (DOWNLOAD_PATH_PATTERN.test(path)) return void downloadFile(getFileName(path), bytes);
  if (PERSISTENT_PATH_PATTERN.test(path) && !hasRequestedPersistence) {
    hasRequestedPersistence = true;
    // `navigator.storage` exists only in a secure context. A refusal needs no action.
    navigator.storage?.persist().catch(() => false);
  }
  setContent(path, bytes.slice());
}

/**
 * @param {string} path
 * @param {Uint8Array} bytes
 * @returns {string | undefined} An error message, on failure.
 */
export function appendToFile(path, bytes) {
  const previousContent = getContent(path);
  if (!previousContent) return "it has been deleted";
  const content = new Uint8Array(previousContent.length + bytes.length);
  content.set(previousContent);
  content.set(bytes, previousContent.length);
  setContent(path, content);
}
