const diff = /^(diff --git |@@ -\d|--- a\/|#!\/)/m;
const markdownSign = /^\s{0,8}```|\]\(https?:|(^|\s)\*\*\w[^*\n]{0,200}\*\*|^[| ]{0,4}:?-{3,80}:? ?\|/m;
const laidOut = [
  /^(\t| {2,40}[^-*\d ])/, // indented
  /^ {0,40}(- )?["']?[a-z_$][\w./-]{0,80}["']?(:(\s|$)| ?= ?\S)/, // YAML, TOML and their like
  /^[A-Z][A-Z_\d]{0,80}=/,
  /^([{<]|\[[^\]]{0,200}(\](?!\()|$)|\$ |\d{4}-\d\d-\d\d|\d\d:\d\d)/,
  /^ {0,8}\d{1,9}[\t:|→]/, // numbered lines
  /[{};]\r?$/,
  /\S( {3}|\t)/, // columns
];

/**
 * Reports whether a text is a diff, a log, code, settings or columns, which are hard to read as prose.
 * @param {string} text
 */
export function isMonospace(text) {
  const unfenced = text.split(/^ {0,8}```.*/m).filter((_, i) => i % 2 === 0).join("");
  if (diff.test(unfenced)) return true;
  // A line that starts with # may be a heading or a comment, and so tells nothing.
  const lines = unfenced.split("\n").filter((line) => !/^\s*(#|$)/.test(line));
  const share = lines.filter((line) => laidOut.some((pattern) => pattern.test(line))).length / lines.length;
  return share > (markdownSign.test(text) ? 2 / 3 : 1 / 3);
}
