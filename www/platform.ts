/** Wrappers of the browser APIs that src/web/browser/platform.rs imports. */
import { createStore, delMany, get, keys, set } from "idb-keyval";

/** Limits the decompressed size of a link, so that a short link cannot exhaust memory. */
const MAX_UNPACKED_BYTES = 16 << 20;

export async function pack(text: string): Promise<string> {
  const stream = new Blob([text]).stream().pipeThrough(new CompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  return bytes.toBase64({ alphabet: "base64url", omitPadding: true });
}

/** Returns `null` if the text exceeds `MAX_UNPACKED_BYTES`, and rejects if `packed` is corrupt. */
export async function unpack(packed: string): Promise<string | null> {
  const bytes = new Blob([Uint8Array.fromBase64(packed, { alphabet: "base64url" })]);
  const reader = bytes.stream().pipeThrough(new DecompressionStream("deflate")).getReader();
  const chunks = [];
  for (let size = 0, next = await reader.read(); !next.done; next = await reader.read()) {
    size += next.value.length;
    if (size > MAX_UNPACKED_BYTES) return null;
    chunks.push(next.value);
  }
  return new Blob(chunks).text();
}

export async function copy(text: string): Promise<void> {
  await navigator.clipboard.writeText(text);
}

export function download(name: string, content: string | HTMLCanvasElement): void {
  const saveBlob = (blob: Blob | null) => {
    if (!blob) return;
    const href = URL.createObjectURL(blob);
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => {
      URL.revokeObjectURL(href);
    }, 60_000);
  };
  if (typeof content === "string") saveBlob(new Blob([content]));
  else content.toBlob(saveBlob);
}

/** For each list of sets, the position of each member when `animateSetMembers` was last called. */
const memberPositions = new WeakMap<Element, Map<string | undefined, DOMPoint>>();

/** Slides each member of `sets` from its previous position, as the picture shows the outcome. */
export function animateSetMembers(sets: Element): void {
  for (const animation of sets.getAnimations({ subtree: true })) animation.cancel();
  const positions = new Map<string | undefined, DOMPoint>();
  for (const memberElement of sets.querySelectorAll<HTMLElement>("[data-member] > .chip")) {
    const name = memberElement.parentElement?.dataset.member;
    if (positions.has(name)) continue;
    const position = new DOMPoint(memberElement.offsetLeft, memberElement.offsetTop);
    positions.set(name, position);
    const start = memberPositions.get(sets)?.get(name) ?? position;
    const [dx, dy] = [start.x - position.x, start.y - position.y];
    if (dx === 0 && dy === 0) continue;
    memberElement.animate({ translate: [`${String(dx)}px ${String(dy)}px`, "0"] }, { duration: 400, easing: "ease-in-out" });
  }
  memberPositions.set(sets, positions);
}

/** Returns the file of `regscope view`, or `null` if its version is `lastFileVersion`. Rejects if the server is gone. */
async function fetchWatchedFile(lastFileVersion: string): Promise<{ fileVersion: string; file: File } | "unreadable" | null> {
  const fileVersion = await (await fetch("file.stamp")).text();
  if (!fileVersion) return "unreadable";
  if (fileVersion === lastFileVersion) return null;
  const response = await fetch("file");
  if (!response.ok) return "unreadable";
  return { fileVersion, file: new File([await response.blob()], fileVersion.slice(fileVersion.indexOf("\n") + 1)) };
}

/** Under `regscope view`, calls `onChange` with the file initially, and whenever it changes or returns. */
export async function watch(onChange: (file: File) => void, onError: (isConnected: boolean) => void): Promise<never> {
  for (let lastFileVersion = "", failureCount = 0; ; await new Promise((resolve) => setTimeout(resolve, 300))) {
    const result = await fetchWatchedFile(lastFileVersion).catch(() => "disconnected" as const);
    if (typeof result === "string") {
      // An editor may delete the file for an instant as it saves, so one failure is not reported.
      if (++failureCount === 2) {
        lastFileVersion = "";
        onError(result === "unreadable");
      }
      continue;
    }
    failureCount = 0;
    if (result) {
      lastFileVersion = result.fileVersion;
      onChange(result.file);
    }
  }
}

const textStore = createStore("regscope", "texts");

/** Resolves when the transaction has committed. */
export async function writeText(key: string, text: string): Promise<void> {
  await set(key, text, textStore);
}

export async function readText(key: string): Promise<string | undefined> {
  return get<string>(key, textStore);
}

/** Deletes the texts whose keys sort before `endKey`, except `usedKeys`. */
export async function deleteTexts(endKey: string, usedKeys: string[]): Promise<void> {
  const unusedKeys = (await keys<string>(textStore)).filter((key) => key < endKey && !usedKeys.includes(key));
  await delMany(unusedKeys, textStore);
}
