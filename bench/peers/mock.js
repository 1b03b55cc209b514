// The one downstream server behind every contender. Usage: mock.js PORT
import { setTimeout } from "node:timers/promises";
import { samples } from "./samples.js";
import { serveTools } from "./server.js";

const regions = ["north", "south", "east", "west"];

/** @param {number} id */
function customer(id) {
  return {
    id,
    name: `customer-${id}`,
    email: `user${id}@example.test`,
    region: regions[id % regions.length],
    status: id % 3 === 0 ? "closed" : "open",
    amount: (id * 37) % 1000,
    qty: id % 17,
  };
}

/**
 * Keeps each answer as JSON, so that making it is not what gets timed.
 * @param {(argument: any) => unknown} make
 */
function remembered(make) {
  const answers = new Map();
  return (/** @type {unknown} */ argument) => answers.get(argument) ?? answers.set(argument, JSON.stringify(make(argument))).get(argument);
}

const table = remembered((size) => Array.from({ length: size }, (_, id) => customer(id)));
const sample = remembered((kind) => ({ data: samples[kind]() }));

/** @type {Record<string, {description: string, field: string, schema: object, answer(argument: any): string | Promise<string>}>} */
const tools = {
  echo: { description: "Gives the value back.", field: "value", schema: {}, answer: (value) => JSON.stringify({ value }) },
  sleep: { description: "Answers after a wait.", field: "ms", schema: { type: "number" }, answer: (ms) => setTimeout(ms, JSON.stringify({ slept: ms })) },
  rows: { description: "Lists n customers.", field: "n", schema: { type: "number" }, answer: table },
  sample: { description: "Gives about 1 MB of data.", field: "kind", schema: { type: "string" }, answer: sample },
};

const listing = Object.entries(tools).map(([name, { description, field, schema }]) => ({
  name,
  description,
  inputSchema: { type: "object", properties: { [field]: schema }, required: [field] },
  annotations: { readOnlyHint: true },
}));

serveTools(Number(process.argv[2]), listing, async (name, args) => tools[name].answer(args[tools[name].field]));
