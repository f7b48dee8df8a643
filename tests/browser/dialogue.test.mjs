// Tests that the game keeps running when a dialogue script makes Yarn's compiler or runtime panic.

import assert from "node:assert/strict";
import { test } from "node:test";
import { CONVERSATION_FILES, FRONTENDS, inspectReplay, recordReplay } from "./fixtures.mjs";
import { SiteDriver, waitUntil } from "./site-driver.mjs";

const createLevelFiles = (body) => ({ ...CONVERSATION_FILES, "lines/tea.yarn": `title: Start\n---\n${body}\n===\n` });

for (const frontend of FRONTENDS) {
  test(`${frontend}: a panic in a script is reported by line, and a run that reaches one matches the native run`, async (context) => {
    const site = await SiteDriver.create(context);
    await site.openPage(`?play=${frontend}`);
    await site.waitForStart();
    for (const [index, [statement, expectedCause]] of [
      ["<<set $a to >>", "Yarn cannot parse this line"],
      ["Mae: [pause=99999999999/]", "called `Result::unwrap"],
      ["<<if 1 + >>\n<<endif>>", ""],
      ["<<declare $a = >>", ""],
      ["Mae: {1 + (}", ""],
      ["-> {\n<<jump {>>", ""],
    ].entries()) {
      await site.openFiles(createLevelFiles(`${"Mae: Hello\n".repeat(index)}${statement}`));
      await site.waitForText("#announcement", RegExp(`^lines/tea\\.yarn:${index + 3}: ${expectedCause}`, "m"));
    }
    // The compiler still works. This script compiles, and panics when its line runs.
    const files = createLevelFiles('Mae: [select value={dice(1)} two="b" /]');
    const replay = recordReplay(files, "9\n2 interact\n20\n2 interact\n20 right", /tea\.yarn:3: error: no replacement for 1/);
    await site.openFiles({ "tea.replay": replay });
    // Enter takes control at the replay's end, which records the whole run as the browser simulated it.
    await site.pressKeys("End", "Enter");
    await waitUntil(async () => assert.equal(inspectReplay("info", await site.readLatestReplay()).hash, inspectReplay("info", replay).hash));
  });
}
