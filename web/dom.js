// Small helpers for the document.

const DOWNLOAD_URL_LIFETIME_MS = 60_000;

/**
 * Returns the element with `id`, which must be an instance of `type`.
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function getElement(id, type) {
  const element = document.getElementById(id);
  if (element instanceof type) return element;
  throw new TypeError(`expected an ${type.name} with id "${id}", found ${element}`);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 */
export function createElement(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

/**
 * @param {string} fileName
 * @param {Uint8Array} bytes
 */
export function downloadFile(fileName, bytes) {
  const href = URL.createObjectURL(new Blob([bytes.slice()]));
  createElement("a", { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_URL_LIFETIME_MS);
}

/** The canvas that the game draws on. miniquad requires this id. */
export const canvas = getElement("glcanvas", HTMLCanvasElement);
/** The hidden field that receives typed text for the game. */
export const textField = getElement("text-field", HTMLTextAreaElement);
