// The one downstream server behind every contender. Usage: mock.js PORT
import { setTimeout } from "node:timers/promises";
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

/** Kept by size, so that making the records is not what gets timed. @type {Map<number, string>} */
const tables = new Map();

/** @param {number} size */
function table(size) {
  const text = tables.get(size) ?? JSON.stringify(Array.from({ length: size }, (_, id) => customer(id)));
  tables.set(size, text);
  return text;
}

/** @type {Record<string, {description: string, field: string, schema: object, answer(argument: any): string | Promise<string>}>} */
const tools = {
  echo: { description: "Gives the value back.", field: "value", schema: {}, answer: (value) => JSON.stringify({ value }) },
  sleep: { description: "Answers after a wait.", field: "ms", schema: { type: "number" }, answer: (ms) => setTimeout(ms, JSON.stringify({ slept: ms })) },
  rows: { description: "Lists n customers.", field: "n", schema: { type: "number" }, answer: table },
};

const listing = Object.entries(tools).map(([name, { description, field, schema }]) => ({
  name,
  description,
  inputSchema: { type: "object", properties: { [field]: schema }, required: [field] },
  annotations: { readOnlyHint: true },
}));

serveTools(Number(process.argv[2]), listing, async (name, args) => tools[name].answer(args[tools[name].field]));
