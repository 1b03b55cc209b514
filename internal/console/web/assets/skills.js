import { keepInAddress } from "./lib/address.js";
import { Feed, post } from "./lib/api.js";
import { badge, empty, heading, notice } from "./lib/controls.js";
import { fill, h, redrawer } from "./lib/dom.js";
import { count, some } from "./lib/format.js";
import { icon } from "./lib/icons.js";
import { LazyList } from "./lib/lazy.js";
import { sayFailed } from "./lib/status.js";
import { markdown } from "./result/markdown.js";

/** @type {(root: HTMLElement, visit: Visit) => Promise<void>} */
export async function show(root, { tenant, params, signal }) {
  /** @type {{skills: Skill[], findings: Finding[] | null}} */
  let view = { skills: [], findings: null };
  /** Whether the skills' servers have been asked for their tools during this visit. */
  let asked = false;
  /** @type {LazyList<Skill>} */
  const cards = new LazyList({ kind: "stack", first: 20, step: 40, onScroll: true, key: (skill) => skill.name, make: (skill) => skillCard(skill, () => asked) });
  const [others, nothing] = [h("div", "stack"), h("div", { role: "status" })];
  const [drawOthers, drawNothing] = [others, nothing].map(redrawer);
  const search = h("input", { type: "search", value: params.get("q") ?? "", placeholder: "Search skills", "aria-label": "Search skills" });
  const finder = h("div", "search", icon("search"), search);

  function draw() {
    const { skills, findings } = view;
    const wanted = search.value.trim().toLowerCase();
    const found = skills.filter(({ name, description, tools = [] }) => [name, description, ...tools.map(({ id }) => id)].join(" ").toLowerCase().includes(wanted));
    finder.hidden = skills.length === 0;
    cards.show(found);
    drawOthers(findings, () => findings?.map(findingView));
    drawNothing([skills.length > 0, found.length > 0], () => found.length === 0 && (skills.length > 0 ? empty("search", "No such skill") : noSkills(tenant)));
  }

  search.addEventListener("input", () => {
    keepInAddress({ q: search.value });
    draw();
  });
  /** @type {Feed<typeof view>} */
  const feed = new Feed("skills", { query: { tenant }, signal }, (latest) => {
    view = latest;
    draw();
  });
  await feed.load();
  fill(root, heading("Skills", `The procedures that ${tenant ? `the agents of ${tenant}` : "agents"} find by search, checked against the tools and gates.`), others, finder, nothing, cards.element);
  feed.follow(3000);
  post("skills/check", { query: { tenant }, signal }).then(async () => {
    await feed.load();
    asked = true;
    draw();
  }).catch(sayFailed);
}

/** @param {string} tenant */
const noSkills = (tenant) => (tenant
  ? empty("skills", `No skills for ${tenant}`, h("p", "", "A tenant has the skills that its ", h("code", "", "skills"), " in the configuration file match."))
  : empty("skills", "No skills yet", h("p", "", "A skill is a folder with a ", h("code", "", "SKILL.md"), ". List such folders under ", h("code", "", "skills"), " in the configuration file.")));

/** @param {Finding} finding */
const findingView = ({ place, message, advice }) => notice(advice ? "info" : "warn", h("p", "text", place && [h("code", "", place), " "], message));

/**
 * @param {Skill} skill
 * @param {() => boolean} asked
 */
function skillCard({ name }, asked) {
  const [facts, prose] = [h("div", "card-body stack"), h("div")];
  const [drawFacts, drawProse] = [facts, prose].map(redrawer);
  const text = h("details", "skill-text", h("summary", "", "Read the skill"), prose);
  let body = "";
  const read = () => text.open && drawProse(body, () => markdown(body));
  text.addEventListener("toggle", read);
  /** @param {Skill} skill */
  const update = (skill) => {
    body = skill.body;
    drawFacts({ ...skill, body: "", asked: asked() }, () => skillFacts(skill, asked()));
    read();
  };
  return { element: h("div", { class: "card skill", "data-skill": name }, facts, text), update };
}

/** The tone and the remark for each state of a tool. */
const toolStates = { on: [], unknown: ["", " not checked"], off: ["warn", " off"], barred: ["warn", " not for this tenant"], missing: ["bad", " missing"] };

/** @type {(skill: Skill, asked: boolean) => HTMLElement} */
function lintBadge({ findings = [], tools, unchecked }, asked) {
  const faults = findings.filter((finding) => !finding.advice).length;
  if (faults > 0) return badge(count(faults, "finding"), "warn");
  if (tools && !asked) return badge("Checking its servers…");
  return unchecked ? badge(`Not checked against ${some(unchecked)}`) : badge("Lint passed", "good");
}

/**
 * @param {Skill} skill
 * @param {boolean} asked
 */
function skillFacts(skill, asked) {
  const { name, description, requires, tools, gates, findings = [] } = skill;
  /** @type {(title: string, content: import("./lib/dom.js").Child) => (HTMLElement | false)[]} */
  const row = (title, content) => (content ? [h("dt", "", title), h("dd", "", content)] : []);
  return [
    h("div", "", h("div", "spread", h("h2", "", name), lintBadge(skill, asked)), h("p", "muted", description)),
    (requires || tools || gates) && h("dl", "facts-list",
      row("Read first", requires?.join(", ")),
      row("Tools", tools && h("div", "chips", tools.map(({ id, state }) => badge([h("code", "", id), toolStates[state][1]], toolStates[state][0])))),
      row("Gates", gates?.map(({ rule, code, reason }) => h("p", "", rule, ". ", reason && h("span", "muted", reason, " "), code && badge(h("code", "", code)))))),
    ...findings.map(findingView),
  ];
}
