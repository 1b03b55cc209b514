import { get } from "./lib/api.js";
import { badge, empty, heading, notice } from "./lib/controls.js";
import { fill, h } from "./lib/dom.js";
import { count } from "./lib/format.js";
import { icon } from "./lib/icons.js";
import { LazyList } from "./lib/lazy.js";
import { markdown } from "./result/markdown.js";

/** @type {(root: HTMLElement, visit: Visit) => Promise<void>} */
export async function show(root, { signal }) {
  /** @type {{skills: Skill[], findings: Finding[] | null}} */
  const { skills, findings } = await get("skills", { signal });
  /** @type {LazyList<Skill>} */
  const cards = new LazyList({ kind: "stack", first: 20, step: 40, onScroll: true, key: (skill) => skill.name, make: (skill) => ({ element: skillCard(skill) }) });
  const nothing = h("div", { role: "status" });
  /** @type {(text: string) => void} */
  const draw = (text) => {
    const found = skills.filter(({ name, description, tools = [] }) => [name, description, ...tools.map(({ id }) => id)].join(" ").toLowerCase().includes(text.trim().toLowerCase()));
    cards.show(found);
    fill(nothing, found.length === 0 && empty("search", "No such skill"));
  };
  /** @type {HTMLInputElement} */
  const search = h("input", { type: "search", placeholder: "Search skills", "aria-label": "Search skills", oninput: () => draw(search.value) });
  draw("");
  fill(root, heading("Skills", "The procedures that agents find by search, checked against the tools and gates."),
    findings?.map(findingView),
    skills.length > 0 ? [h("div", "search", icon("search"), search), nothing, cards.element]
      : empty("skills", "No skills yet", h("p", "", "A skill is a folder with a ", h("code", "", "SKILL.md"), ". List such folders under ", h("code", "", "skills"), " in the configuration file.")));
}

/** @param {Finding} finding */
const findingView = ({ place, message, advice }) => notice(advice ? "info" : "warn", h("p", "text", place && [h("code", "", place), " "], message));

/** @param {Skill} skill */
function skillCard({ name, description, body, requires, tools, gates, findings = [] }) {
  const faults = findings.filter((finding) => !finding.advice).length;
  /** @type {(title: string, content: import("./lib/dom.js").Child) => (HTMLElement | false)[]} */
  const row = (title, content) => (content ? [h("dt", "", title), h("dd", "", content)] : []);
  const tones = { on: "", unknown: "", off: "warn", missing: "bad" };
  const text = h("details", "skill-text", h("summary", "", "Read the skill"));
  text.addEventListener("toggle", () => text.append(markdown(body)), { once: true });
  return h("div", { class: "card skill", "data-skill": name },
    h("div", "card-body stack",
      h("div", "", h("div", "spread", h("h2", "", name), faults > 0 ? badge(count(faults, "finding"), "warn") : badge("Lint passed", "good")), h("p", "muted", description)),
      (requires || tools || gates) && h("dl", "facts-list",
        row("Read first", requires?.join(", ")),
        row("Tools", tools && h("div", "chips", tools.map(({ id, state }) => badge([h("code", "", id), tones[state] && ` ${state}`], tones[state])))),
        row("Gates", gates?.map(({ rule, code, reason }) => h("p", "", rule, ". ", reason && h("span", "muted", reason, " "), code && badge(h("code", "", code)))))),
      findings.map(findingView)),
    text);
}
