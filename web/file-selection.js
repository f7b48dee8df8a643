// Detects the kind of each dropped or picked file from its content, and selects one to open.

/** The game's size limit for a backup (exported progress), which is its largest kind of file. */
const MAX_TOTAL_BYTES = 256 << 20;
const MAX_FILE_COUNT = 2000;
/** The length of the prefix that is read to distinguish text from binary data. */
const PREFIX_BYTES = 1024;
const REPLAY_SIGNATURE = "TEETER\r\n";
const BACKUP_SIGNATURE = "TEETER BACKUP\r\n";

/** The extension that the game expects of each kind of file, in order of priority for opening. */
const EXTENSIONS = { level: ".toml", pack: ".pack", replay: ".replay", sculpture: ".toml", progress: ".json" };

/**
 * @typedef {keyof typeof EXTENSIONS} FileKind
 * @typedef {{ path: string, file: File }} SelectedFile
 * @typedef {{ path: string, bytes: Uint8Array, text: string, kind?: FileKind }} LoadedFile
 */

/**
 * Yields the files at or below `entry`, except hidden ones.
 * @param {FileSystemEntry} entry
 * @returns {AsyncGenerator<SelectedFile>}
 */
async function* walkEntry(entry) {
  if (entry.isFile) {
    const fileEntry = /** @type {FileSystemFileEntry} */ (entry);
    yield { path: entry.fullPath.slice(1), file: await new Promise(fileEntry.file.bind(fileEntry)) };
    return;
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const children = await new Promise(reader.readEntries.bind(reader));
    if (children.length === 0) return;
    for (const child of children) if (!child.name.startsWith(".")) yield* walkEntry(child);
  }
}

/**
 * Returns the dropped files, including those in dropped directories. Call it synchronously from the
 * `drop` listener, after which the browser empties `transfer`.
 * @param {DataTransfer} transfer
 * @returns {Promise<SelectedFile[]>}
 */
export async function listDroppedFiles(transfer) {
  const items = [...transfer.items].map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  const selection = [];
  for (const { entry, file } of items) {
    if (entry?.isDirectory) {
      for await (const selectedFile of walkEntry(entry)) {
        if (selection.push(selectedFile) > MAX_FILE_COUNT) throw new Error(`The directory has more than ${MAX_FILE_COUNT} files. Drop a smaller one.`);
      }
    } else if (file) {
      selection.push({ path: file.name, file });
    }
  }
  return selection;
}

/**
 * Decodes `bytes` as UTF-8, or as UTF-16 if they start with its byte order mark.
 * @param {Uint8Array} bytes
 */
function decodeText(bytes) {
  const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.subarray(0, 2).join()];
  return new TextDecoder(encoding).decode(bytes);
}

/**
 * Returns the kind of the file at `path`, whose content is `text`. If the content is not recognized
 * then the extension decides, so that the game reports what is wrong with a damaged file.
 * @param {string} path
 * @param {string} text
 * @returns {FileKind | undefined}
 */
function detectKind(path, text) {
  if (text.startsWith(REPLAY_SIGNATURE)) return "replay";
  if (text.startsWith(BACKUP_SIGNATURE)) return "progress";
  if (/^\s*\{/.test(text) && /"format"\s*:/.test(text)) {
    if (/"level"\s*:\s*"/.test(text)) return "pack";
    if (/"levels"\s*:\s*\{/.test(text)) return "progress";
  }
  if (/^[ \t]*(\[\[ *track *\]\]|track *= *\[)/m.test(text)) return "level";
  if (/^[ \t]*(\[\[ *shape *\]\]|shape *= *\[)/m.test(text)) return "sculpture";
  return /** @type {const} */ (["level", "pack", "replay"]).find((kind) => hasExtension(path, kind));
}

/**
 * @param {string} path
 * @param {FileKind} kind
 */
function hasExtension(path, kind) {
  return path.toLowerCase().endsWith(EXTENSIONS[kind]);
}

/**
 * Reads the replays, backups and text files of `selection`, and skips other files, such as photos.
 * @param {SelectedFile[]} selection
 * @returns {Promise<LoadedFile[]>}
 */
async function loadFiles(selection) {
  const files = [];
  let totalBytes = 0;
  for (const { path, file } of selection) {
    const prefix = decodeText(await file.slice(0, PREFIX_BYTES).bytes());
    const isGameBinary = prefix.startsWith(REPLAY_SIGNATURE) || prefix.startsWith(BACKUP_SIGNATURE);
    if (!isGameBinary && prefix.includes("\0")) continue;
    totalBytes += file.size;
    if (totalBytes > MAX_TOTAL_BYTES) throw new Error(`The files total more than ${MAX_TOTAL_BYTES >> 20} MiB. Open fewer at a time.`);
    const bytes = await file.bytes();
    const text = isGameBinary ? prefix : decodeText(bytes);
    files.push({ path, bytes, text, kind: detectKind(path, text) });
  }
  return files;
}

/**
 * Returns a string that sorts first for the best file to open. The criteria are, in order: recognized
 * content, kind, having portals (such a level refers to the others), directory depth and path.
 * @param {LoadedFile} file
 */
function getPrioritySortKey({ path, text, kind }) {
  const isRecognized = detectKind("", text) !== undefined;
  const kindIndex = Object.keys(EXTENSIONS).findIndex((name) => name === kind);
  const hasPortals = /^[ \t]*(\[\[ *portal *\]\]|portal *=)/m.test(text);
  return [Number(!isRecognized), kindIndex, Number(!hasPortals), path.split("/").length, path].join();
}

/**
 * Selects the file to open. Returns its kind and path, and the files in and below its directory,
 * by their paths relative to that directory. If no file is usable, it throws an error for the player.
 * @param {SelectedFile[]} selection
 * @param {FileKind} [requiredKind]
 */
export async function selectFileToOpen(selection, requiredKind) {
  const files = await loadFiles(selection);
  const [mainFile] = files
    .filter(({ kind }) => (requiredKind ? kind === requiredKind : kind))
    .map((file) => ({ ...file, priority: getPrioritySortKey(file) }))
    .sort((left, right) => (left.priority < right.priority ? -1 : 1));
  if (!mainFile?.kind) {
    const subject = selection.length === 1 ? `“${selection[0].file.name}”` : "any of these files";
    const expected = requiredKind
      ? `a ${requiredKind} file`
      : "a replay, a pack, a level with its files or its directory, or exported progress";
    throw new Error(`Teeter cannot use ${subject}. It needs ${expected}.`);
  }
  const { kind, bytes } = mainFile;
  const directory = mainFile.path.slice(0, mainFile.path.lastIndexOf("/") + 1);
  const siblings = files.filter(({ path }) => path.startsWith(directory));
  const filesByPath = new Map(siblings.map(({ path, bytes }) => [path.slice(directory.length), bytes]));
  // The game chooses its parser by the extension.
  const name = mainFile.path.slice(directory.length);
  const path = kind === "progress" || hasExtension(name, kind) ? name : name.replace(/(?<=.)\.[^.]*$|$/, EXTENSIONS[kind]);
  return { kind, path, filesByPath: filesByPath.set(path, bytes) };
}
