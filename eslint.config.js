// typescript-eslint requires the TypeScript 6 API, so package.json installs that as `typescript`
// and TypeScript 7, which provides `tsc`, as `@typescript/native`.
import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

export default defineConfig(
  globalIgnores(["dist", "target", "fuzz", "packages", "site"]),
  js.configs.recommended,
  {
    files: ["www/**/*.ts"],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
  },
  // Tests run in Node.js and pass functions to the browser.
  { files: ["**/*.js"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
);
