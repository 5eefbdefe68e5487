// A register allocator for the teaching machine. It reads regscope's analysis, and writes an answer:
//
//   regscope analyze FILE --format json | node examples/greedy.js 3 | regscope check FILE -
import { readFileSync } from "node:fs";

const registerCount = Number(process.argv[2] ?? 3);

function allocate({ name, values, interference }) {
  const neighbors = new Map(values.map((value) => [value.name, []]));
  for (const [a, b] of interference) {
    neighbors.get(a).push(b);
    neighbors.get(b).push(a);
  }
  const getDegree = (value) => neighbors.get(value.name).length;
  const [locations, events] = [new Map(), []];
  for (const value of values.toSorted((a, b) => getDegree(b) - getDegree(a))) {
    const registers = Array.from({ length: registerCount }, (_, n) => (value.bank === "float" ? "f" : "r") + n);
    const neighborLocations = new Set(neighbors.get(value.name).map((other) => locations.get(other)));
    const freeRegister = registers.find((register) => !neighborLocations.has(register));
    let [location, reason] = [freeRegister, "It is the first register that no neighbor has."];
    if (value.crosses_safepoint) [location, reason] = ["spill", "It lives across a call or a collection."];
    else if (!freeRegister) [location, reason] = ["spill", "Its neighbors have every register."];
    locations.set(value.name, location);
    events.push({ value: value.name, in: location, reason });
  }
  return { name, values: Object.fromEntries(locations), events };
}

const { functions } = JSON.parse(readFileSync(0, "utf8"));
console.log(JSON.stringify({ version: 1, functions: functions.map(allocate) }, null, 2));
