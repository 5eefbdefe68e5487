// Trunk runs this once the wasm is built, to put the scripts, styles and fonts beside it.
import { readFile, rm, stat } from "node:fs/promises";
import { basename, join, resolve } from "node:path";

import { build } from "esbuild";
import subsetFont from "subset-font";

const outdir = resolve(process.env.TRUNK_STAGING_DIR);
const bindings = join(outdir, "page.js");
const { size: wasmByteCount } = await stat(join(outdir, "page_bg.wasm"));

/** The characters that the page itself uses. Others fall back to a system font. */
const CHARACTERS = `${String.fromCharCode(...Array.from({ length: 95 }, (_, n) => 32 + n))}\u00a0·×–—’“”…′−`;
const subsetFontsPlugin = {
  name: "fonts",
  setup(bundler) {
    bundler.onLoad({ filter: /\.woff2$/ }, async ({ path }) => {
      const options = { targetFormat: "woff2", variationAxes: { wght: { min: 400, max: 760 } } };
      const isMonospace = basename(path).startsWith("jetbrains");
      const contents = await subsetFont(await readFile(path), CHARACTERS, { ...options, noLayoutClosure: isMonospace });
      return { contents, loader: "file" };
    });
  },
};

await build({
  entryPoints: ["www/site.ts", "www/single-file.ts", "www/worker.ts", "www/styles/index.css"],
  entryNames: "[name]",
  outdir,
  alias: { "wasm-module": bindings },
  // Browsers start no module worker from a file on disk, so these are classic scripts.
  format: "iife",
  define: { "import.meta.url": "location.href", WASM_BYTE_COUNT: String(wasmByteCount) },
  plugins: [subsetFontsPlugin],
  bundle: true,
  minify: true,
});
await rm(bindings);
