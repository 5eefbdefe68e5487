/** Downloads the wasm module, showing progress, and starts the page, which replaces the loading screen. */
import { startPage } from "./start";

/** The size of the module, from `www/bundle.js`. `Content-Length` would be its compressed size. */
declare const WASM_BYTE_COUNT: number;

const WASM_URL = "page_bg.wasm";

async function trackProgress(body: ReadableStream<Uint8Array>, progress: HTMLProgressElement): Promise<void> {
  progress.max = WASM_BYTE_COUNT;
  progress.value = 0;
  const write = (chunk: Uint8Array) => {
    progress.value += chunk.length;
  };
  await body.pipeTo(new WritableStream({ write }));
}

async function loadPage(progress: HTMLProgressElement): Promise<void> {
  const response = await fetch(WASM_URL);
  if (!response.ok) throw new Error(`${WASM_URL}: HTTP status ${String(response.status)}`);
  // Browsers cache compiled code only for the original response, so the clone is the one that is counted.
  const { body } = response.clone();
  await Promise.all([body && trackProgress(body, progress), startPage(response, "worker.js")]);
}

function showLoadError(screen: HTMLElement, error: unknown): void {
  const message = document.createElement("p");
  message.role = "alert";
  message.textContent = `regscope did not load (${error instanceof Error ? error.message : String(error)}).`;
  const retryButton = document.createElement("button");
  retryButton.textContent = "Retry";
  // Reloading keeps the link in the address, and also replaces scripts that are out of date.
  retryButton.addEventListener("click", () => {
    location.reload();
  });
  screen.replaceChildren(message, retryButton);
  retryButton.focus();
}

const loadingScreen = document.getElementById("loading");
const progressBar = loadingScreen?.querySelector("progress");
if (loadingScreen && progressBar) {
  loadPage(progressBar).catch((error: unknown) => {
    showLoadError(loadingScreen, error);
  });
}
