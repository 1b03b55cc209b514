/** @param {number[]} values */
export function median(values) {
  return values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) / 2)];
}

/** @param {string[]} cells */
const printRow = (cells) => console.log(`| ${cells.join(" | ")} |`);

/** Prints a Markdown table, a row at a time. In every row, less is better. */
export class Report {
  #names;

  /**
   * @param {string} title
   * @param {string[]} names the contenders
   */
  constructor(title, names) {
    this.#names = names;
    console.log();
    printRow([title, ...names, "best peer ÷ codemode"]);
    printRow(["---", ...names.map(() => "---:"), "---:"]);
  }

  /**
   * @param {string} label
   * @param {Record<string, number>} costs by contender
   * @returns {number} how many times better codemode did than the best of the others
   */
  add(label, costs) {
    const { codemode, ...peers } = costs;
    const ratio = Math.min(...Object.values(peers)) / codemode;
    const cells = this.#names.map((name) => (name in costs ? costs[name].toFixed(costs[name] < 20 ? 2 : 0) : "–"));
    printRow([label, ...cells, `${ratio.toFixed(2)}×`]);
    return ratio;
  }

  /**
   * Adds a row that has a ratio alone.
   * @param {string} label
   * @param {number} ratio
   */
  sumUp(label, ratio) {
    printRow([`**${label}**`, ...this.#names.map(() => ""), `**${ratio.toFixed(2)}×**`]);
    return ratio;
  }
}
