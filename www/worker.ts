/** The worker's script. Its first message is the page's compiled wasm module; Rust handles the others. */
import init from "wasm-module";

addEventListener(
  "message",
  ({ data }: MessageEvent<WebAssembly.Module>) => {
    init({ module_or_path: data }).catch(reportError);
  },
  { once: true },
);
