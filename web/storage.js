// The game's stored files. The game needs synchronous reads and writes, so they are all in memory. A
// change goes at once to the journal (local storage) and to the other tabs, and asynchronously to
// the database (IndexedDB).

import * as database from "./database.js";
import * as journal from "./journal.js";
import { showNotice } from "./messages.js";
import { PROGRESS_PATH, STORAGE_ROOT, selectReplays } from "./paths.js";

/**
 * Every tab updates these files by reading and rewriting them, so they stay in the journal, where
 * another tab's change can be read synchronously. That includes a tab that still runs release 0.1.0.
 */
const CROSS_TAB_PATHS = [PROGRESS_PATH, `${STORAGE_ROOT}settings.json`];
/** If the journal replaces one of these files as the page loads, the database's version is kept under another name. */
const IRREPLACEABLE_PATH_PATTERN = /^teeter\/(best|levels|prefabs)\//;
/** Limits the memory that the automatically recorded replays take. */
const MAX_RECORDED_BYTES = 128 << 20;
const RETRY_INTERVAL_MS = 3000;
const FAILURE_MESSAGE =
  "The browser's storage is full or blocked, so your latest changes may be lost. Free some disk space, or save your level and then export everything from Progress, before you close this tab.";

/**
 * A content of `undefined` is a deleted file.
 * @type {Map<string, Uint8Array | undefined>}
 */
const contentsByPath = new Map();
/**
 * The paths with changes that are not yet in the database. The value is whether the journal has that change.
 * @type {Map<string, boolean>}
 */
const pendingWrites = new Map();
const channel = new BroadcastChannel("teeter-files");
let hasReadDatabase = false;
let hasCommitFailed = false;
/**
 * Defined until every pending write is committed, which may take several attempts. It resolves after the first attempt.
 * @type {Promise<void> | undefined}
 */
let activeCommit;

export function listPaths() {
  return [...contentsByPath.keys()].filter((path) => contentsByPath.get(path));
}

/** @param {string} path */
export function getContent(path) {
  const isJournalCurrent = CROSS_TAB_PATHS.includes(path) && pendingWrites.get(path) !== false;
  return (isJournalCurrent ? journal.readEntry(path) : undefined) ?? contentsByPath.get(path);
}

/**
 * Replaces the file at `path` with `bytes`, which must not be modified later, or deletes it.
 * @param {string} path
 * @param {Uint8Array | undefined} bytes
 */
export function setContent(path, bytes) {
  contentsByPath.set(path, bytes);
  channel.postMessage({ path, bytes });
  writeJournalEntry(path);
  requestCommit();
}

/** @param {string} path */
function writeJournalEntry(path) {
  // A rename is a write and a deletion, so a deletion is journaled only if every write has been.
  const isUnjournaledWrite = (/** @type {[string, boolean]} */ [pendingPath, isJournaled]) => !isJournaled && contentsByPath.get(pendingPath);
  if (!contentsByPath.get(path) && pendingWrites.entries().some(isUnjournaledWrite)) return void pendingWrites.set(path, false);
  // While the journal is the only storage, the oldest recorded replays can be evicted from it. They stay in
  // memory, so they are stored again if the database recovers.
  const evictableReplays = hasCommitFailed ? selectReplays(journal.listPaths(), "replays") : [];
  const evictablePaths = evictableReplays.map((replay) => replay.path).filter((replayPath) => replayPath !== path);
  pendingWrites.set(path, journal.writeEntry(path, contentsByPath.get(path), evictablePaths));
}

function requestCommit() {
  // Deferring to a microtask lets all the writes of one frame share a transaction.
  return (activeCommit ??= Promise.resolve().then(commitPendingWrites).catch(handleCommitFailure));
}

function handleCommitFailure() {
  if (!hasCommitFailed) {
    hasCommitFailed = true;
    showNotice(FAILURE_MESSAGE);
    pendingWrites.forEach((isJournaled, path) => isJournaled || writeJournalEntry(path));
  }
  setTimeout(() => commitPendingWrites().catch(handleCommitFailure), RETRY_INTERVAL_MS);
}

async function commitPendingWrites() {
  if (!hasReadDatabase) await readDatabase();
  while (pendingWrites.size > 0) {
    const paths = [...pendingWrites.keys()];
    // After a failure, one file that does not fit must not block the smaller ones. Deletions go last.
    const getSortKey = (/** @type {string} */ path) => contentsByPath.get(path)?.length ?? Number.MAX_SAFE_INTEGER;
    const batches = hasCommitFailed ? paths.sort((left, right) => getSortKey(left) - getSortKey(right)).map((path) => [path]) : [paths];
    const snapshot = new Map(contentsByPath);
    for (const batch of batches) await commitBatch(new Map(batch.map((path) => [path, snapshot.get(path)])));
    hasCommitFailed = false;
  }
  activeCommit = undefined;
}

/** @param {Map<string, Uint8Array | undefined>} batch */
async function commitBatch(batch) {
  await database.writeFiles(batch);
  for (const [path, bytes] of batch) {
    if (contentsByPath.get(path) !== bytes) continue;
    if (!(bytes && CROSS_TAB_PATHS.includes(path) && pendingWrites.get(path))) journal.removeEntry(path);
    pendingWrites.delete(path);
  }
}

/**
 * Adds the database's files to those in memory. A pending write may come from a game that could not read
 * the database, because it runs release 0.1.0 or because the read failed.
 */
async function readDatabase() {
  const storedFiles = await database.readAllFiles();
  hasReadDatabase = true;
  for (const [path, bytes] of storedFiles) if (!contentsByPath.has(path)) contentsByPath.set(path, bytes);
  for (const [path, storedBytes] of storedFiles) {
    const bytes = pendingWrites.has(path) && IRREPLACEABLE_PATH_PATTERN.test(path) && contentsByPath.get(path);
    if (bytes && indexedDB.cmp(bytes, storedBytes) !== 0) setContent(findUnusedPath(path.replace("teeter/best/", "teeter/kept/")), storedBytes);
  }
  deleteOldestReplays();
}

/**
 * Returns the first unused path of the form `STEM.other-N.EXTENSION`.
 * @param {string} path
 */
function findUnusedPath(path) {
  for (let suffix = 1; ; suffix++) {
    const candidate = path.replace(/(\.[^./]*)?$/, `.other-${suffix}$1`);
    if (!contentsByPath.get(candidate)) return candidate;
  }
}

function deleteOldestReplays() {
  let totalBytes = 0;
  for (const { path } of selectReplays(listPaths(), "replays")) {
    totalBytes += contentsByPath.get(path)?.length ?? 0;
    if (totalBytes > MAX_RECORDED_BYTES) setContent(path, undefined);
  }
}

async function loadFiles() {
  // A file broadcast by another tab overrides the journal, which overrides the database.
  channel.onmessage = ({ data }) => contentsByPath.set(data.path, data.bytes);
  for (const path of journal.listPaths()) {
    contentsByPath.set(path, journal.readEntry(path));
    pendingWrites.set(path, true);
  }
  await requestCommit();
}

addEventListener("beforeunload", (event) => {
  if ([...pendingWrites.values()].includes(false)) event.preventDefault();
});

/** Await this before any other use of the module. It never rejects. */
export const storageReady = loadFiles();
