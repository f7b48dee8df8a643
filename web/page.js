// The page's entry point. It connects the top bar, the start screen and dropped files to the game.

import { readFile } from "./disk.js";
import { canvas, downloadFile, getElement } from "./dom.js";
import { listDroppedFiles, selectFileToOpen } from "./file-selection.js";
import { loadAnyFrontend } from "./frontends.js";
import { copyCurrentLevelLink, flushRecording, startFromUrl, openInGame, startGame } from "./game.js";
import { showNotice } from "./messages.js";
import { PROGRESS_PATH, describeStoragePaths } from "./paths.js";
import { createReplayMenuItems } from "./replay-menu.js";
import { storageReady } from "./storage.js";

/**
 * @param {import("./file-selection.js").SelectedFile[] | ReturnType<typeof listDroppedFiles>} selection
 * @param {import("./file-selection.js").FileKind} [requiredKind]
 * @param {Parameters<typeof openInGame>[1]} [options]
 */
async function openFiles(selection, requiredKind, options = {}) {
  try {
    showNotice("");
    openInGame(await selectFileToOpen(await selection, requiredKind), options);
  } catch (error) {
    showNotice(error instanceof Error ? error.message : String(error));
  }
}

/**
 * @param {string} id
 * @param {import("./file-selection.js").FileKind} [requiredKind]
 * @param {Parameters<typeof openInGame>[1]} [options]
 */
function connectFilePicker(id, requiredKind, options) {
  const picker = getElement(id, HTMLInputElement);
  picker.onchange = async () => {
    await openFiles(Array.from(picker.files ?? [], (file) => ({ path: file.name, file })), requiredKind, options);
    // Without this, picking the same file again would fire no `change` event.
    picker.value = "";
  };
}

connectFilePicker("open");
connectFilePicker("race", "replay", { isRace: true });
connectFilePicker("import-level", undefined, { isEdit: true });
connectFilePicker("import-progress", "progress");

// Cancelling either event allows a drop. `dragenter` is needed too, because a drop just after the
// start screen (`#cover`) is hidden has no `dragover`.
for (const type of ["dragenter", "dragover"]) addEventListener(type, (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  // Otherwise gl.js, miniquad's loader, would also read the files.
  event.stopImmediatePropagation();
  if (event.dataTransfer) openFiles(listDroppedFiles(event.dataTransfer));
});

getElement("copy-link", HTMLButtonElement).onclick = copyCurrentLevelLink;

getElement("export-backup", HTMLButtonElement).onclick = async () => {
  try {
    const [frontend] = await Promise.all([loadAnyFrontend(), storageReady]);
    flushRecording();
    showNotice(describeStoragePaths(frontend.exportBackup()));
  } catch (error) {
    showNotice(`Nothing was exported: ${error}`);
  }
};

getElement("export-progress", HTMLButtonElement).onclick = async () => {
  await storageReady;
  const bytes = readFile(PROGRESS_PATH);
  if (bytes) downloadFile("progress.json", bytes);
  else showNotice("There is no progress to export yet.");
};

getElement("replay-menu", HTMLDetailsElement).ontoggle = async ({ newState }) => {
  await storageReady;
  flushRecording();
  getElement("replay-list", HTMLElement).replaceChildren(...(newState === "open" ? createReplayMenuItems() : []));
};
canvas.addEventListener("focus", () => document.querySelector("details[open]")?.removeAttribute("open"));

getElement("play-2d", HTMLButtonElement).onclick = () => startGame("2d");
getElement("play-3d", HTMLButtonElement).onclick = () => startGame("3d");

// A game cannot be stopped or resumed in place, so Back and Forward load the page again.
addEventListener("popstate", () => location.reload());
addEventListener("pageshow", (event) => event.persisted && location.reload());

startFromUrl();
