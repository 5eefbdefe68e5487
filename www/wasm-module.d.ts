/** The bindings that wasm-bindgen generates. `www/bundle.js` resolves this name to them. */
declare module "wasm-module" {
  export default function init(options: {
    module_or_path: Response | BufferSource | WebAssembly.Module;
  }): Promise<unknown>;
}
