// Serves the built site on the loopback interface.

import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { basename, extname, join } from "node:path";
import { targetDirectory } from "./directories.mjs";

const CONTENT_TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css" };
/** The site is not at the root, as on a shared host. */
const BASE_PATH = "/games/teeter/";

/**
 * Starts a server. It answers 503 for each file name that is in its `unavailableFiles`, and sends only
 * half of a file that has a promise in `pausesByFile` until that promise resolves. It adds the name of
 * each file that it serves to `requestedFiles`.
 */
export async function startServer() {
  const unavailableFiles = new Set();
  const requestedFiles = new Set();
  const pausesByFile = new Map();
  const server = createServer(async (request, response) => {
    const { pathname } = new URL(request.url, "http://127.0.0.1");
    const name = pathname === BASE_PATH ? "index.html" : basename(pathname);
    if (unavailableFiles.has(name)) return response.writeHead(503).end();
    const isInSite = pathname.startsWith(BASE_PATH);
    const bytes = isInSite && (await readFile(join(targetDirectory, "site", name)).catch(() => undefined));
    if (!bytes) return response.writeHead(404).end();
    response.writeHead(200, { "content-type": CONTENT_TYPES[extname(name)] ?? "application/octet-stream" });
    requestedFiles.add(name);
    response.write(bytes.subarray(0, bytes.length >> 1));
    await pausesByFile.get(name);
    response.end(bytes.subarray(bytes.length >> 1));
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return { url: `http://127.0.0.1:${server.address().port}${BASE_PATH}`, unavailableFiles, requestedFiles, pausesByFile, close: () => server.close() };
}
