import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  // Browser tests run in Node.js and pass callbacks to the page, so they use both sets of globals.
  { files: ["web/**", "tests/browser/**"], languageOptions: { globals: globals.browser } },
  { ignores: ["web/**"], languageOptions: { globals: globals.node } },
];
