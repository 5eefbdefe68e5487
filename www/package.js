// Builds the site with its license notices, and the single HTML file, from Trunk's output.
// usage: node www/package.js SITE_DIRECTORY OUTPUT_DIRECTORY
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { cpSync, existsSync, mkdirSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const [siteDirectory, outputDirectory] = process.argv.slice(2);
const NOTICES_FILE = "THIRD-PARTY-NOTICES.txt";
const runCommand = (command, ...options) => execFileSync(command, options, { encoding: "utf8", maxBuffer: 1 << 28 });

function readNotice(name, version, license, directory) {
  const files = readdirSync(directory, { withFileTypes: true }).filter((entry) => entry.isFile());
  const licenses = files.filter((entry) => /^(licen[cs]e|copying|notice|unlicense)/i.test(entry.name));
  const texts = licenses.map((entry) => readFileSync(join(directory, entry.name), "utf8").trim());
  return { title: `${name} ${version} (${license})`, texts };
}

/** Covers the crates linked into the wasm module. Cargo fetches the native dependencies, so they need none. */
function readCrateNotices() {
  const treeArguments = ["tree", "--locked", "--target", "wasm32-unknown-unknown", "--edges", "normal,no-proc-macro"];
  const linkedCrates = new Set(runCommand("cargo", ...treeArguments, "--prefix", "none").match(/^\S+ v\S+/gm));
  const metadata = runCommand(
    "cargo",
    "metadata",
    "--locked",
    "--format-version",
    "1",
    "--filter-platform",
    "wasm32-unknown-unknown",
  );
  const packages = JSON.parse(metadata).packages.filter((crate) => crate.source && linkedCrates.has(`${crate.name} v${crate.version}`));
  return packages.map((crate) => readNotice(crate.name, crate.version, crate.license, dirname(crate.manifest_path)));
}

/** Covers the editor, font and storage packages and their transitive dependencies. */
function readNpmNotices() {
  const readManifest = (name) => JSON.parse(readFileSync(join("node_modules", name, "package.json"), "utf8"));
  const directDependencies = Object.keys(JSON.parse(readFileSync("package.json", "utf8")).devDependencies);
  const names = new Set(directDependencies.filter((name) => /^(@codemirror|@lezer|@fontsource|idb-keyval)/.test(name)));
  for (const name of names) Object.keys(readManifest(name).dependencies ?? {}).forEach((packageName) => names.add(packageName));
  return [...names].map((packageName) =>
    readNotice(packageName, readManifest(packageName).version, readManifest(packageName).license, join("node_modules", packageName)),
  );
}

/** Prints each distinct license text once, under the packages that use it. */
function formatNotices() {
  const titlesByText = new Map();
  for (const { title, texts } of [...readCrateNotices(), ...readNpmNotices()]) {
    for (const text of texts.length ? texts : ["These name their licenses, and carry no text of them."]) {
      titlesByText.set(text, [...(titlesByText.get(text) ?? []), title]);
    }
  }
  const sections = [...titlesByText].map(([text, titles]) => `${"=".repeat(72)}\n${titles.join("\n")}\n\n${text}\n`);
  return `The regscope page contains the following software and fonts.\n\n${sections.join("\n")}`;
}

function buildSingleFile(notices) {
  const readSiteFile = (name, encoding = "utf8") => readFileSync(join(siteDirectory, name), encoding);
  const script = readSiteFile("single-file.js").replaceAll("</script", "<\\/script");
  const hash = createHash("sha256").update(script).digest("base64");
  const policy = [
    "default-src 'none'",
    `script-src 'sha256-${hash}' 'wasm-unsafe-eval'`,
    "worker-src blob:",
    "style-src 'unsafe-inline'",
    "img-src data:",
    "font-src data:",
    "base-uri 'none'",
    "form-action 'none'",
  ].join("; ");
  const inlineFont = (_, name) => `url(data:font/woff2;base64,${readSiteFile(name, "base64")})`;
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>regscope</title>
<link rel="icon" href="data:image/svg+xml;base64,${readSiteFile("icon.svg", "base64")}">
<style>${readSiteFile("index.css").replaceAll(/url\("?\.\/([^")]+)"?\)/g, inlineFont)}</style>
<script type="text/plain" id="notices">${notices.replaceAll("<", "&lt;")}</script>
<script type="text/plain" id="wasm">${readSiteFile("page_bg.wasm", "base64")}</script>
<script type="text/plain" id="worker">${readSiteFile("worker.js", "base64")}</script>
<script type="module">${script}</script>
<body></body>
</html>
`;
}

const notices = formatNotices();
if (existsSync(outputDirectory)) rmSync(outputDirectory, { recursive: true });
mkdirSync(outputDirectory, { recursive: true });
writeFileSync(join(outputDirectory, "regscope.html"), buildSingleFile(notices));
cpSync(siteDirectory, join(outputDirectory, "site"), {
  recursive: true,
  filter: (path) => !path.endsWith("single-file.js"),
});
writeFileSync(join(outputDirectory, "site", NOTICES_FILE), notices);
