// Tells an answer's reasoning and sources from the rest, in the forms that tools give them.

export const reasoningKey = /^(reasoning|reasoning_?content|thinking|thoughts)$/i;
export const sourcesKey = /^(sources|citations|references)$/i;
const sourcesTitle = /^[#* ]{0,8}(?:sources|citations|references)[:* ]{0,5}\r?$/im;

/**
 * Splits off a leading block of thought, named by its tag, and a closing list of sources with its title.
 * @param {string} text
 */
export function takeApart(text) {
  const [thought = "", tag, reasoning] = /^\s*<(think|thinking|reasoning)>([^]*?)<\/\1>/.exec(text) ?? [];
  const rest = text.slice(thought.length);
  const title = sourcesTitle.exec(rest);
  const listed = title ? rest.slice(title.index + title[0].length).split("\n").filter((line) => line.trim()) : [];
  const end = title && listed.length > 0 && listed.every((line) => /https?:\/\//.test(line)) ? title.index : rest.length;
  return { tag, reasoning, rest: rest.slice(0, end), sources: rest.slice(end) };
}
