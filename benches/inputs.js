// Functions of any size in each notation, for the benchmarks of the page and of the command line.

/** Loops of 25 instructions with a call each, and five values live throughout. */
export function generateProgram(instructionCount) {
  const lines = ["function w $f(w %v0, w %v1, w %v2, w %v3, w %v4) {", "@start"];
  for (let n = 0; n < instructionCount; n++) {
    if (n % 25 === 0) lines.push(`@b${n}`);
    if (n % 25 === 12) lines.push(`%v${n + 5} =w call $g(w %v${n + 4}, w %v${n})`);
    else lines.push(`%v${n + 5} =w add %v${n + 4}, %v${n}`);
    if (n % 25 === 24) lines.push(`jnz %v${n + 5}, @b${n - 24}, @b${n + 1}`);
  }
  return buildFile(`${instructionCount}.ssa`, [
    ...lines,
    `@b${instructionCount}`,
    `ret %v${instructionCount + 4}`,
    "}",
  ]);
}

/** A loop that executes about `instructionCount` instructions, every fifth of which allocates an object. */
export function generateLoop(instructionCount) {
  const body = ["%o =p new 8", "storel %n, %o", "%m =l loadl %o", "%n =l sub %m, 1", "jnz %n, @loop, @end"];
  const start = ["function w $main() {", "@start", `%n =l copy ${instructionCount / body.length}`];
  return buildFile(`loop-${instructionCount}.ssa`, [...start, "@loop", ...body, "@end", "ret 0", "}"]);
}

const buildFile = (name, lines) => ({ name, buffer: Buffer.from(`${lines.join("\n")}\n`) });

/** Formats `count` additions `c = a + b`, where `a` is the previous value and `b` is at most 8 before `a`. */
const generateAdditions = (count, formatLine) =>
  Array.from({ length: count }, (_, a) => formatLine(a + 1, a, Math.max(0, a - ((a * a + (a >> 3)) % 9))));

const LINE_GENERATORS = {
  ssa: (n) => [
    "function w $f(w %v0) {",
    "@start",
    ...generateAdditions(n, (c, a, b) => `%v${c} =w add %v${a}, %v${b}`),
    `ret %v${n}`,
    "}",
  ],
  ll: (n) => [
    "define i32 @f(i32 %v0) {",
    ...generateAdditions(n, (c, a, b) => `  %v${c} = add i32 %v${a}, %v${b}`),
    `  ret i32 %v${n}`,
    "}",
  ],
  tac: (n) => [...generateAdditions(n, (c, a, b) => `v${c} = v${a} + v${b}`), `return v${n}`],
  iloc: (n) => ["loadI 1 => r0", ...generateAdditions(n, (c, a, b) => `add r${a}, r${b} => r${c}`)],
  bril: (n) => ["@f(v0: int) {", ...generateAdditions(n, (c, a, b) => `v${c}: int = add v${a} v${b};`), "}"],
  json(n) {
    const instrs = generateAdditions(n, (c, a, b) => ({ op: "add", dest: `v${c}`, type: "int", args: [`v${a}`, `v${b}`] }));
    return [JSON.stringify({ functions: [{ name: "f", args: [{ name: "v0", type: "int" }], instrs }] }, null, 1)];
  },
  s: (n) => ["movq $1, v0", ...generateAdditions(n / 2, (c, a, b) => `movq v${a}, v${c}\naddq v${b}, v${c}`), "retq"],
  intervals: (n) => generateAdditions(n, (c, a, b) => `v${c} [${b}, ${a + 3})`),
  graph: (n) => generateAdditions(n, (c, _, b) => `v${c} -- v${b}`),
};

/** The file extension of each notation. */
export const EXTENSIONS = Object.keys(LINE_GENERATORS);

export function generateStraightLine(extension, instructionCount) {
  return buildFile(`line-${instructionCount}.${extension}`, LINE_GENERATORS[extension](instructionCount));
}

/** A C1 visualizer file with `intervalCount` intervals. */
export function generateDump(intervalCount) {
  const formatSection = (name, lines) => [`begin_${name}`, ...lines, `end_${name}`];
  const formatInterval = (c) => `${c} int "r${c % 8}" ${c} -1 [${2 * c}, ${2 * c + 14}[ ${2 * c} M ""`;
  return buildFile(`${intervalCount}.cfg`, [
    ...formatSection("compilation", ['name "f"', 'method "f"', "date 0"]),
    ...formatSection("intervals", ['name "After register allocation"', ...generateAdditions(intervalCount, formatInterval)]),
  ]);
}

export const formatMilliseconds = (time) => `${time.toFixed(time < 100 ? 1 : 0)} ms`;
export const printRow = (...cells) => console.log(`| ${cells.join(" | ")} |`);

export function printTable(caption, ...headings) {
  console.log(`\n${caption}\n`);
  printRow(...headings);
  console.log(`|---|${"--:|".repeat(headings.length - 1)}`);
}
