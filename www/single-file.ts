/** Starts the page from the base64 elements of the single HTML file that `www/package.js` builds. */
import { startPage } from "./start";

const decodeElement = (id: string) => Uint8Array.fromBase64(document.getElementById(id)?.textContent ?? "");

const workerUrl = URL.createObjectURL(new Blob([decodeElement("worker")], { type: "text/javascript" }));
startPage(decodeElement("wasm"), workerUrl).catch(reportError);
