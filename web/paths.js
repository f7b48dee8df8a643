// The paths of the game's files. `crates/shell/src/storage/` chooses them.

/** The prefix of every path that the browser stores. */
export const STORAGE_ROOT = "teeter/";
export const PROGRESS_PATH = `${STORAGE_ROOT}progress.json`;

/** @param {string} path */
export function getFileName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}

/**
 * Splits a replay's path into its level's file stem and the time at which the run began. The path
 * of a best run has no time.
 * @param {string} path
 * @returns {{ path: string, levelStem: string, startTime?: Date }}
 */
export function parseReplayPath(path) {
  const stem = getFileName(path).replace(/\.replay$/, "");
  const match = stem.match(/^(.*)-(\d{4})(\d\d)(\d\d)-(\d\d)(\d\d)(\d\d)-(\d{3})\d{3}-\d+$/);
  if (!match) return { path, levelStem: stem };
  const [, levelStem, year, month, day, hour, minute, second, millisecond] = match;
  const startTime = new Date(`${year}-${month}-${day}T${hour}:${minute}:${second}.${millisecond}Z`);
  return { path, levelStem, startTime };
}

/**
 * Returns the replays among `paths` that are in `directory`, newest first.
 * @param {string[]} paths
 * @param {string} directory
 */
export function selectReplays(paths, directory) {
  return paths
    .filter((path) => path.startsWith(`${STORAGE_ROOT}${directory}/`))
    .sort()
    .map(parseReplayPath)
    .sort((left, right) => Number(right.startTime ?? 0) - Number(left.startTime ?? 0));
}

/**
 * Replaces each storage path in `message` with a description, since the UI never shows such paths.
 * @param {string} message
 */
export function describeStoragePaths(message) {
  return message.replaceAll(/(?<!\S)(?:\.\/)?(teeter\/[^\s:,]*[^\s:,.])/g, (_, path) => {
    if (path.includes(".damaged-")) return "a backup copy";
    const descriptions = new Map([
      ["clips", `the download ${getFileName(path)}`],
      ["downloads", `the download ${getFileName(path)}`],
      ["levels", path.split("/").slice(2).join("/")],
      ["replays", "this run's replay"],
      ["kept", "a marked run, under “Replays”"],
      ["best", "your best run"],
      ["progress.json", "your saved progress"],
      ["settings.json", "your saved settings"],
    ]);
    return descriptions.get(path.split("/")[1]) ?? path;
  });
}
