// The directories that the browser tests read and write.

import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

export const browserName = process.env.TEETER_BROWSER ?? "chromium";
export const targetDirectory = process.env.CARGO_TARGET_DIR ?? resolve(import.meta.dirname, "../../target");
/** Holds each test's last screenshot and files, until the next run in the same browser. */
export const outputDirectory = join(targetDirectory, "tmp/browser", browserName);
rmSync(outputDirectory, { recursive: true, force: true });
mkdirSync(outputDirectory, { recursive: true });

/** Creates a new directory that contains `contentsByPath`, and returns its path. */
export function createDirectory(contentsByPath = {}) {
  const directory = mkdtempSync(join(outputDirectory, "files-"));
  for (const [path, content] of Object.entries(contentsByPath)) {
    mkdirSync(dirname(join(directory, path)), { recursive: true });
    writeFileSync(join(directory, path), content);
  }
  return directory;
}
