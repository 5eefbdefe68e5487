// Times the command line, from start to exit, and prints the tables of docs/performance.md.
// usage: node benches/commands.js LLVM_CORPUS_DIRECTORY
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { executable } from "../tests/browser/harness.js";
import {
  EXTENSIONS,
  generateDump,
  generateLoop,
  generateProgram,
  generateStraightLine,
  printRow,
  printTable,
} from "./inputs.js";

const ALGORITHMS = ["linear-scan", "factor", "poletto", "stack", "chaitin-briggs", "irc", "chordal", "dsatur", "belady"];
const SIZES = [5_000, 50_000];
const SQLITE = [join(process.argv[2], "sqlite3.ll"), "--target", "x86-64"];
const LARGEST_FUNCTION_ARGS = [...SQLITE, "--function", "sqlite3VdbeExec"];
const directory = mkdtempSync(join(tmpdir(), "regscope-"));

function writeInputFile({ name, buffer }) {
  writeFileSync(join(directory, name), buffer);
  return join(directory, name);
}

const captureOutput = (...args) => execFileSync(executable, args, { maxBuffer: 1 << 30 });

/** Returns the minimum milliseconds of three runs, or of one that takes 2 seconds or more. */
function timeCommand(...args) {
  let minimum = Infinity;
  for (let run = 0; run < 3 && (run === 0 || minimum < 2000); run++) {
    const start = performance.now();
    execFileSync(executable, args, { stdio: "ignore" });
    minimum = Math.min(minimum, performance.now() - start);
  }
  return Math.round(minimum).toLocaleString("en");
}

try {
  const inputs = [...SIZES.map((size) => [writeInputFile(generateProgram(size))]), LARGEST_FUNCTION_ARGS, SQLITE];
  printTable(
    "Milliseconds for a command:",
    "Command",
    "5,000 instructions",
    "50,000",
    "`sqlite3VdbeExec`",
    "All of SQLite",
  );
  /** Times `buildArgs(input)` for the first `count` of `inputs`. Only the last has several functions. */
  const benchmarkCommand = (title, buildArgs, count = inputs.length) =>
    printRow(`\`${title}\``, ...inputs.map((input, index) => (index < count ? timeCommand(...buildArgs(input)) : "")));
  const benchmarkCommandLine = (title, count) =>
    benchmarkCommand(
      title,
      (input) => [...title.split(" ").slice(0, 1), ...input, ...title.split(" ").slice(1)],
      count,
    );
  for (const algorithm of ALGORITHMS) benchmarkCommandLine(`alloc --algorithm ${algorithm}`);
  for (const title of ["alloc --format json", "compare", "explain", "slots", "analyze"]) benchmarkCommandLine(title);
  for (const view of ["columns", "flow", "liveness", "interference --algorithm irc"])
    benchmarkCommandLine(`draw --view ${view}`, 3);
  benchmarkCommand("check", ([file, ...options]) => {
    const buffer = captureOutput("alloc", file, ...options, "--format", "json");
    return ["check", file, writeInputFile({ name: "answer.json", buffer }), ...options];
  });
  const findCostliestSpill = (input) =>
    JSON.parse(captureOutput("explain", ...input, "--format", "json")).functions[0].spills[0].value;
  benchmarkCommand("reduce --spills", (input) => ["reduce", ...input, "--spills", findCostliestSpill(input)], 3);

  printTable("Milliseconds for other inputs:", "Command", "5,000 lines", "50,000");
  for (const extension of EXTENSIONS) {
    printRow(
      `\`alloc\` on \`.${extension}\``,
      ...SIZES.map((size) => timeCommand("alloc", writeInputFile(generateStraightLine(extension, size)))),
    );
  }
  printRow("`dump`", ...SIZES.map((size) => timeCommand("dump", writeInputFile(generateDump(size)))));
  printRow(
    "`run`, for a thousand times as many steps",
    ...SIZES.map((size) => timeCommand("run", writeInputFile(generateLoop(1000 * size)))),
  );
} finally {
  rmSync(directory, { recursive: true });
}
