// Sends typed text to the game. A canvas gets no text from dead keys, input methods, on-screen
// keyboards or the clipboard, so a hidden `textarea` takes the focus while the game is editing text.

import { canvas, textField } from "./dom.js";

/** @param {boolean} isActive Whether one of the game's text fields has the focus. */
export function setTextInput(isActive) {
  const [previousTarget, nextTarget] = isActive ? [canvas, textField] : [textField, canvas];
  if (document.activeElement === previousTarget) nextTarget.focus({ preventScroll: true });
}

/** @param {string} text */
export function writeClipboard(text) {
  // Without HTTPS or a local server there is no clipboard.
  navigator.clipboard?.writeText(text).catch(() => {});
}

/**
 * Returns whether the default action of the key press `event` inserts text into the field.
 * @param {KeyboardEvent} event
 */
function isTextInsertion(event) {
  const isShortcut = event.metaKey || (event.ctrlKey && !event.altKey);
  // Only the paste shortcut inserts text. On a non-Latin layout, it is matched by physical key.
  if (isShortcut) return event.key.toLowerCase() === "v" || (event.code === "KeyV" && !/^[ -~]$/.test(event.key));
  return /^(.|Dead|Process|Unidentified)$/u.test(event.key) || (event.key === "Insert" && event.shiftKey);
}

/** @param {import("./frontends.js").Frontend} game */
export function forwardText(game) {
  textField.addEventListener("keydown", (event) => {
    if (event.isComposing || /^F\d+$/.test(event.key)) return;
    if (!isTextInsertion(event)) event.preventDefault();
    game.sendKeyMapping(event.code, event.key);
    game.sendKey(event.code || event.key, true);
  });
  textField.addEventListener("keyup", (event) => game.sendKey(event.code || event.key, false));
  const sendText = () => {
    game.sendText(textField.value);
    textField.value = "";
  };
  textField.addEventListener("input", (event) => (event instanceof InputEvent && event.isComposing) || sendText());
  textField.addEventListener("compositionend", sendText);
  textField.addEventListener("blur", (event) => event.relatedTarget === canvas || game.sendFocus(false));
  textField.addEventListener("focus", () => game.sendFocus(true));
}
