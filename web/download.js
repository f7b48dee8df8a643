// Fetches the site's binary files.

/** A file of the site could not be fetched. */
export class DownloadError extends Error {}

/**
 * Returns the content of the file at `url`, which is decompressed if `url` ends in `.gzip`.
 * @param {string} url
 * @param {(byteCount: number) => void} [reportProgress] Receives the number of the file's bytes that have arrived.
 */
export async function fetchBytes(url, reportProgress) {
  const response = await fetch(url).catch(() => undefined);
  if (!response?.ok) throw new DownloadError(response ? `${url}, HTTP status ${response.status}` : url);
  let byteCount = 0;
  const progressCounter = new TransformStream({
    transform(chunk, controller) {
      reportProgress?.((byteCount += chunk.length));
      controller.enqueue(chunk);
    },
  });
  const stream = response.body?.pipeThrough(progressCounter);
  const content = url.endsWith(".gzip") ? stream?.pipeThrough(new DecompressionStream("gzip")) : stream;
  return new Response(content).bytes().catch(() => Promise.reject(new DownloadError(url)));
}
