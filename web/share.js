// Encodes a level or a replay as a link and copies it, or downloads a file that is too large for a link.

import { downloadFile, getElement } from "./dom.js";
import { MAX_FRAGMENT_LENGTH, encodeFragment } from "./fragment.js";
import { formatLink, parseLink } from "./link.js";
import { showNotice } from "./messages.js";

/**
 * @param {import("./fragment.js").FragmentKind} kind
 * @param {string} fileName The name of the download, if `bytes` is too large for a link.
 * @param {Uint8Array} bytes
 */
export async function copyLink(kind, fileName, bytes) {
  const fragment = await encodeFragment(kind, bytes);
  if (!fragment) {
    downloadFile(fileName, bytes);
    const limit = MAX_FRAGMENT_LENGTH.toLocaleString("en");
    return showNotice(`This is too large for a link, which has at most ${limit} characters. Send the download “${fileName}” instead.`);
  }
  const { href } = new URL(formatLink({ play: parseLink(location.search).link.play }) + fragment, location.href);
  try {
    await navigator.clipboard.writeText(href);
    showNotice("The link is copied. It contains the whole file, so nothing was uploaded.");
  } catch {
    // The clipboard needs HTTPS or a local server, and a recent user gesture.
    const field = getElement("link-field", HTMLInputElement);
    field.value = href;
    getElement("link-dialog", HTMLDialogElement).showModal();
    field.select();
  }
}
