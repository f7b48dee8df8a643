// The fonts for `crates/shell/src/ui/fonts.rs`. The game starts with subsets that cover its own text
// and Latin-1. The complete fonts are downloaded when other text appears.

import { fetchBytes } from "./download.js";

const FONT_NAMES = ["DejaVuSansCondensed-Bold", "DejaVuSansMono", "DejaVuSerif-Bold", "DejaVuSerif", "DejaVuSerif-Italic"];
const RETRY_INTERVAL_MS = 10_000;

/** @type {Record<string, Uint8Array>} */
let fontsByName = {};
/** @type {"missing" | "loading" | "loaded" | "installed"} */
let completeFontState = "missing";

/** @param {".subset.ttf" | ".ttf"} suffix */
export async function loadFonts(suffix) {
  const entries = await Promise.all(FONT_NAMES.map(async (name) => [name, await fetchBytes(name + suffix)]));
  fontsByName = Object.fromEntries(entries);
}

/** @param {string} name */
export function getFont(name) {
  return fontsByName[name];
}

/** Downloads the complete fonts if needed. Returns `true` once, after they have loaded. */
export function pollCompleteFonts() {
  const isLoaded = completeFontState === "loaded";
  if (isLoaded) completeFontState = "installed";
  if (completeFontState === "missing") {
    completeFontState = "loading";
    loadFonts(".ttf").then(
      () => (completeFontState = "loaded"),
      () => setTimeout(() => (completeFontState = "missing"), RETRY_INTERVAL_MS),
    );
  }
  return isLoaded;
}
