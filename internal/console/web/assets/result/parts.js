// Tells an answer's reasoning and sources from the rest, in the forms that tools give them.
import { isRecord } from "../lib/json.js";

const reasoningKeys = /^(reasoning|reasoning_?content|thinking|thoughts)$/i;
const sourceKeys = /^(sources|citations|references)$/i;
const sourcesTitle = /^[#* ]{0,8}(?:sources|citations|references)[:* ]{0,5}\r?$/im;

/** @typedef {{rest: unknown, reasoning?: string, sources?: unknown[]}} Parts */

/** @type {(value: unknown) => Parts} */
export const takeApart = (value) => (typeof value === "string" ? ofText(value) : isRecord(value) ? ofRecord(value) : { rest: value });

/** @type {(record: Record<string, any>) => Parts} */
function ofRecord(record) {
  const keys = Object.keys(record);
  const reasoning = keys.find((key) => reasoningKeys.test(key) && typeof record[key] === "string");
  const sources = keys.find((key) => sourceKeys.test(key) && Array.isArray(record[key]) && record[key].length > 0);
  const others = Object.entries(record).filter(([key]) => key !== reasoning && key !== sources);
  const isProse = others.length === 1 && keys.length > 1 && typeof others[0][1] === "string";
  return { rest: isProse ? others[0][1] : Object.fromEntries(others), reasoning: reasoning && record[reasoning], sources: sources && record[sources] };
}

/** @type {(text: string) => Parts} */
function ofText(text) {
  /** @type {Parts} */
  const parts = { rest: text };
  const thought = /^\s*<(think|thinking|reasoning)>([^]*?)<\/\1>/.exec(text);
  if (thought) [parts.reasoning, text] = [thought[2].trim(), text.slice(thought[0].length)];
  const title = sourcesTitle.exec(text);
  const listed = title ? text.slice(title.index + title[0].length).split("\n").filter((line) => line.trim()) : [];
  if (title && listed.length > 0 && listed.every((line) => /https?:\/\//.test(line))) {
    [parts.sources, text] = [listed.map((line) => line.replace(/^\s*(?:[-*]|\d+\.|\[\d+\]:?) /, "")), text.slice(0, title.index)];
  }
  return { ...parts, rest: text };
}
