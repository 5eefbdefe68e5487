import init from "wasm-module";

import { Editor } from "./editor/editor";
import * as platform from "./platform";

/** Publishes the wasm module's imports under the global name `regscope`, and runs the module. */
export async function startPage(wasm: Response | BufferSource, workerUrl: string): Promise<void> {
  const startWorker = (module: WebAssembly.Module) => {
    const worker = new Worker(workerUrl);
    worker.postMessage(module);
    return worker;
  };
  Object.assign(globalThis, { regscope: { Editor, startWorker, ...platform } });
  await init({ module_or_path: wasm });
}
