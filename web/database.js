// The IndexedDB database, which maps each file's path to its bytes.

const DATABASE_NAME = "teeter";
const STORE_NAME = "files";

/**
 * Runs `operation` in a transaction, and resolves to its result once that has committed. Each call
 * has its own connection, because a browser may close one at any time.
 * @template T
 * @param {IDBTransactionMode} mode
 * @param {(store: IDBObjectStore) => T} operation
 * @returns {Promise<T>}
 */
async function runTransaction(mode, operation) {
  /** @type {IDBDatabase} */
  const database = await new Promise((resolve, reject) => {
    const request = indexedDB.open(DATABASE_NAME, 1);
    request.onupgradeneeded = () => request.result.createObjectStore(STORE_NAME);
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
  return new Promise((resolve, reject) => {
    const transaction = database.transaction(STORE_NAME, mode, { durability: "strict" });
    const result = operation(transaction.objectStore(STORE_NAME));
    transaction.oncomplete = () => resolve(result);
    transaction.onabort = () => reject(transaction.error);
  }).finally(() => database.close());
}

/** @returns {Promise<[string, Uint8Array][]>} */
export async function readAllFiles() {
  const [paths, contents] = await runTransaction("readonly", (store) => [store.getAllKeys(), store.getAll()]);
  return paths.result.map((path, index) => [String(path), contents.result[index]]);
}

/**
 * Writes `contentsByPath` atomically. A content of `undefined` deletes the file.
 * @param {Map<string, Uint8Array | undefined>} contentsByPath
 */
export function writeFiles(contentsByPath) {
  return runTransaction("readwrite", (store) => {
    contentsByPath.forEach((bytes, path) => (bytes ? store.put(bytes, path) : store.delete(path)));
  });
}
