// The list of stored replays under "Replays".

import { readFile } from "./disk.js";
import { createElement, downloadFile } from "./dom.js";
import { loadAnyFrontend } from "./frontends.js";
import { getFileName, selectReplays } from "./paths.js";
import { copyLink } from "./share.js";
import { listPaths } from "./storage.js";

const HEADINGS_BY_DIRECTORY = { replays: "Latest runs", kept: "Marked runs", best: "Best runs" };
/** The list is limited because each row decodes its replay. An export includes the older runs too. */
const MAX_LATEST_RUN_COUNT = 100;

/** @param {ReturnType<typeof selectReplays>[number]} replay */
function createReplayRow({ path, levelStem, startTime }) {
  // Only the game can decode a replay, so the file name is a placeholder until the game has loaded.
  // A custom level's stem is `own-` and the hash of its text.
  const title = levelStem.replace(/^own-[\da-f]{16}$/, "custom-level");
  const fileName = getFileName(path).replace(levelStem, title);
  const readReplay = () => readFile(path) ?? new Uint8Array();
  const label = createElement("span", { textContent: title });
  loadAnyFrontend()
    .then(({ summarizeReplay }) => (label.textContent = summarizeReplay(readReplay()) ?? `${title}: unreadable`))
    .catch(() => {});
  const downloadButton = createElement("button", { title: "Download", onclick: () => downloadFile(fileName, readReplay()) });
  downloadButton.append(label, createElement("time", { textContent: startTime?.toLocaleString() ?? "" }));
  const linkButtons = /** @type {const} */ (["watch", "race"]).map((kind) =>
    createElement("button", { name: kind, textContent: `Copy link to ${kind}`, onclick: () => copyLink(kind, fileName, readReplay()) }),
  );
  const row = createElement("div", { className: "replay" });
  row.append(downloadButton, ...linkButtons);
  return row;
}

/** Returns the menu's headings and rows. */
export function createReplayMenuItems() {
  const items = Object.entries(HEADINGS_BY_DIRECTORY).flatMap(([directory, heading]) => {
    const replays = selectReplays(listPaths(), directory).slice(0, directory === "replays" ? MAX_LATEST_RUN_COUNT : Infinity);
    return replays.length > 0 ? [createElement("h2", { textContent: heading }), ...replays.map(createReplayRow)] : [];
  });
  return items.length > 0 ? items : [createElement("p", { textContent: "Each run that you play will be here." })];
}
