// Sends the canvas's input events to the game. Both frontends share this, instead of their window
// libraries' listeners, which cancel the browser's shortcuts and drop some mouse button events.

import { canvas, textField } from "./dom.js";

/** @typedef {import("./frontends.js").Frontend} Frontend */

/** The other event types that winit or miniquad would handle. */
const IGNORED_EVENT_TYPES = /** @type {const} */ ([
  "keypress",
  "mousedown",
  "mousemove",
  "mouseup",
  "pointerout",
  "pointerover",
  "touchcancel",
  "touchend",
  "touchmove",
  "touchstart",
]);

/**
 * Adds a canvas listener that stops its events from reaching the listeners that are added later.
 * @template {keyof HTMLElementEventMap} Type
 * @param {Type} type
 * @param {(event: HTMLElementEventMap[Type]) => void} listener
 */
function interceptEvents(type, listener) {
  canvas.addEventListener(
    type,
    (event) => {
      event.stopImmediatePropagation();
      listener(event);
    },
    { passive: false },
  );
}

/**
 * Returns whether the browser should handle the key press `event`: Tab, a function key, or any key with
 * Ctrl, Alt or Command. The game handles those only if the player has bound that key or modifier.
 * @param {KeyboardEvent} event
 * @param {Frontend} game
 */
function isBrowserShortcut(event, game) {
  const isUnboundAndHeld = (/** @type {string} */ modifier) =>
    event.getModifierState(modifier) && !game.capturesKey(`${modifier}Left`) && !game.capturesKey(`${modifier}Right`);
  const isReservedKey = /^(Tab|F\d+)$/.test(event.code) && !game.capturesKey(event.code);
  return isReservedKey || ["Control", "Alt", "Meta"].some(isUnboundAndHeld);
}

/** @param {Frontend} game */
function forwardKeys(game) {
  interceptEvents("keydown", (event) => {
    if (isBrowserShortcut(event, game)) return;
    event.preventDefault();
    game.sendKeyMapping(event.code, event.key);
    game.sendKey(event.code, true);
  });
  interceptEvents("keyup", (event) => {
    // Releasing Alt would otherwise open the browser's menu.
    if (game.capturesKey(event.code)) event.preventDefault();
    game.sendKey(event.code, false);
  });
}

/**
 * Sends the label of every key, so that prompts are correct before a key is first pressed. Only
 * Chromium has this API, and it fails inside an iframe.
 * @param {Frontend} game
 */
async function sendKeyboardLayout(game) {
  /** @type {{ getLayoutMap?: () => Promise<Map<string, string>> } | undefined} */
  const keyboard = Reflect.get(navigator, "keyboard");
  const layout = await keyboard?.getLayoutMap?.().catch(() => undefined);
  layout?.forEach((key, code) => game.sendKeyMapping(code, key));
}

/** @param {Frontend} game */
function forwardPointerAndFocus(game) {
  let heldButtons = 0;
  // Pressing a second button fires no `pointerdown`, so each event's `buttons` is compared with the previous value.
  for (const type of /** @type {const} */ (["pointerdown", "pointermove", "pointerup", "pointercancel"])) {
    interceptEvents(type, (event) => {
      const { left, top } = canvas.getBoundingClientRect();
      const x = (event.clientX - left) * devicePixelRatio;
      const y = (event.clientY - top) * devicePixelRatio;
      // A touch needs no `setPointerCapture`, because it is captured implicitly.
      if (event.pointerType === "touch") return game.sendTouch(type, event.pointerId, x, y, devicePixelRatio);
      if (!event.isPrimary) return;
      // With pointer capture, the canvas also gets a release that happens outside it.
      if (type === "pointerdown") canvas.setPointerCapture(event.pointerId);
      // Ignore the buttons of a drag that started outside the canvas.
      const buttons = type === "pointerdown" || heldButtons !== 0 ? event.buttons : 0;
      game.sendPointer(x, y, heldButtons, buttons);
      heldButtons = buttons;
    });
  }
  // The right button is the jump control, so it must not open the context menu.
  interceptEvents("contextmenu", (event) => event.preventDefault());
  interceptEvents("wheel", (event) => {
    // Ctrl with the wheel, which is also how a pinch is reported, zooms the page.
    if (event.ctrlKey) return;
    event.preventDefault();
    // Firefox reports lines only to a listener that reads `deltaMode` before `deltaY`.
    if (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL) game.sendPixelScroll(-event.deltaY * devicePixelRatio, devicePixelRatio);
    else game.sendWheel(-Math.sign(event.deltaY));
  });
  interceptEvents("blur", (event) => {
    if (event.relatedTarget === textField) return;
    heldButtons = 0;
    game.sendFocus(false);
  });
  interceptEvents("focus", () => {
    game.sendFocus(true);
    sendKeyboardLayout(game);
  });
}

/**
 * Selects the touch layout if the main pointer is a touchscreen. Retries until `game` is running.
 * @param {Frontend} game
 */
function reportTouchscreen(game) {
  if (!matchMedia("(pointer: coarse)").matches) return;
  requestAnimationFrame(() => {
    if (!game.sendTouchscreen(devicePixelRatio)) reportTouchscreen(game);
  });
}

/**
 * Call this before `game` starts, so that these listeners precede its libraries' listeners.
 * @param {Frontend} game
 */
export function forwardInput(game) {
  forwardKeys(game);
  forwardPointerAndFocus(game);
  reportTouchscreen(game);
  for (const type of IGNORED_EVENT_TYPES) interceptEvents(type, () => {});
  // The browser leaves full screen by itself on Esc, and may refuse to enter it, as in an iframe.
  for (const type of ["fullscreenchange", "fullscreenerror"]) {
    document.addEventListener(type, () => game.sendFullscreen(document.fullscreenElement !== null));
  }
}
