// The fragment of a shared link, such as `#level=DATA`. DATA is a file, compressed with zlib and
// encoded as base64url. A browser does not send a fragment to the server.

/** Browsers and many messaging apps accept a URL of this length. */
export const MAX_FRAGMENT_LENGTH = 64_000;
/** The limit after decompression. The game then applies its own limits for that kind of file. */
export const MAX_FILE_BYTES = 16 << 20;

/** For each kind of link, the decoded file's `path`, and the `field` of the game's launch request that receives it. */
const TARGETS_BY_KIND = {
  level: { path: "link.pack", field: "level" },
  watch: { path: "link.replay", field: "replay" },
  race: { path: "Friend.replay", field: "race" },
};

/** @typedef {keyof typeof TARGETS_BY_KIND} FragmentKind */

/**
 * Returns the fragment for `bytes`, or `undefined` if they exceed a limit.
 * @param {FragmentKind} kind
 * @param {Uint8Array} bytes
 */
export async function encodeFragment(kind, bytes) {
  if (bytes.length > MAX_FILE_BYTES) return undefined;
  const stream = new Blob([bytes.slice()]).stream().pipeThrough(new CompressionStream("deflate"));
  const data = (await new Response(stream).bytes()).toBase64({ alphabet: "base64url", omitPadding: true });
  const fragment = `#${kind}=${data}`;
  return fragment.length <= MAX_FRAGMENT_LENGTH ? fragment : undefined;
}

/**
 * Returns the file in `fragment` and the game's launch request for it, or `undefined` if `fragment`
 * is not that of a shared link. If the file is damaged or too large, it throws an error with a
 * user-facing message.
 * @param {string} fragment
 */
export async function decodeFragment(fragment) {
  const [, kind, data] = fragment.match(/^#(level|watch|race)=(.*)$/s) ?? [];
  if (!kind) return undefined;
  const chunks = [];
  let byteCount = 0;
  try {
    const compressedBytes = Uint8Array.fromBase64(data, { alphabet: "base64url" });
    // The input is split into 1 KiB chunks, because the decompressor expands a whole chunk at once, by up to 1,000 times.
    const inputChunks = Array.from({ length: Math.ceil(compressedBytes.length / 1024) }, (_, index) =>
      compressedBytes.slice(index * 1024, (index + 1) * 1024),
    );
    const input = new ReadableStream({
      pull: (controller) => (inputChunks.length > 0 ? controller.enqueue(inputChunks.shift()) : controller.close()),
    });
    const reader = input.pipeThrough(new DecompressionStream("deflate")).getReader();
    while (byteCount <= MAX_FILE_BYTES) {
      const { value } = await reader.read();
      if (!value) break;
      chunks.push(value);
      byteCount += value.length;
    }
  } catch {
    throw new Error("The link is damaged, or only part of it was copied. Ask for the whole link, or for the file.");
  }
  if (byteCount > MAX_FILE_BYTES) throw new Error(`The link's file is larger than the limit of ${MAX_FILE_BYTES >> 20} MiB.`);
  const { path, field } = TARGETS_BY_KIND[/** @type {FragmentKind} */ (kind)];
  return { path, bytes: await new Blob(chunks).bytes(), request: { [field]: path } };
}
