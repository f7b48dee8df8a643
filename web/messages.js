// The text that the page shows: notices over the canvas, and the cover. The cover is the panel that
// hides the canvas before a game starts and after it fails, with a button for each frontend.

import { canvas, getElement } from "./dom.js";

const NOTICE_DURATION_MS = 10_000;

const cover = getElement("cover", HTMLElement);
const notice = getElement("notice", HTMLElement);
/** @type {ReturnType<typeof setTimeout> | undefined} */
let noticeTimeout;

/**
 * @param {string} message
 * @param {{ hasChoices: boolean }} options Whether to show the buttons that start a frontend, or else the progress bar.
 */
export function showCover(message, { hasChoices }) {
  getElement("message", HTMLElement).textContent = message;
  getElement("choices", HTMLElement).hidden = !hasChoices;
  getElement("download-progress", HTMLProgressElement).hidden = hasChoices;
  cover.hidden = false;
  canvas.inert = true;
}

export function hideCover() {
  cover.hidden = true;
  canvas.inert = false;
  canvas.focus();
}

/** @param {string} message */
export function showNotice(message) {
  notice.textContent = message;
  clearTimeout(noticeTimeout);
  noticeTimeout = setTimeout(() => notice.replaceChildren(), NOTICE_DURATION_MS);
}

/**
 * Passes a notification that the game draws on its canvas to screen readers.
 * @param {string} message
 */
export function announceNotification(message) {
  getElement("announcement", HTMLElement).textContent = message;
}
