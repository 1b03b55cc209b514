import { addressOf } from "../lib/address.js";
import { copyButton } from "../lib/clipboard.js";
import { badge, code, segments } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { present, presentBlocks } from "./value.js";

/** @param {Answer} answer */
export const isUnfinished = ({ run }) => run?.status === "running" || run?.status === "awaiting_approval";

/** @param {Answer} answer */
function verdict({ isError, run }) {
  if (isError) return badge(run?.error ? `Failed: ${run.error}` : "Failed", "bad");
  if (run?.status === "awaiting_approval") return h("a", { class: "badge warn", href: addressOf("approvals"), target: "_blank" }, "Waits for approval");
  return run?.status === "running" ? badge("Still running", "info") : badge("Done", "good");
}

/** @param {Answer} answer */
function cost({ tokens, budget, run }) {
  const text = budget === undefined ? count(tokens, "token") : budget < 0 ? `${count(tokens, "token")}, no budget` : `${number(tokens)} of ${count(budget, "token")}`;
  return h("span", "cost", !!budget && budget > 0 && h("meter", { value: tokens, max: budget, "aria-label": "Share of the budget" }), text,
    run?.truncated && badge("Cut to fit", "warn"));
}

/** @param {Answer["content"][number]} block */
function media({ type, mimeType = "", data }) {
  if (!/^(image|audio)\/[\w.+-]+$/.test(mimeType)) return badge(`${type} of the type ${mimeType}, which cannot be shown`);
  const src = `data:${mimeType};base64,${data}`;
  return type === "image" ? h("img", { class: "picture", src, alt: "An image that the tool returned" }) : h("audio", { src, controls: true });
}

/**
 * Shows an answer of the runtime, as the agent reads it or formatted.
 * @param {Answer} answer
 * @param {"formatted" | "raw"} first
 */
export function answerView(answer, first) {
  const texts = answer.content.filter((block) => block.type === "text").map((block) => block.text ?? "");
  const pictures = answer.content.filter((block) => block.type !== "text").map(media);
  const body = h("div", "answer-body");
  const [value = "", ...notes] = texts;
  /** @param {string} form */
  const draw = (form) => {
    if (answer.isError) fill(body, code(texts.join("\n"), "bad"));
    else if (form === "raw") fill(body, texts.map((text) => code(text)), pictures);
    else fill(body, pictures.length > 0 ? presentBlocks(value) : present(value), pictures, notes.map((text) => code(text, "note")));
  };
  draw(first);
  return h("section", { class: "answer", "aria-label": "Result" },
    h("header", { class: "answer-head", role: "status" }, verdict(answer), cost(answer),
      h("div", "actions", !answer.isError && segments("View", { formatted: "Formatted", raw: "Raw" }, first, draw), copyButton(() => texts.join("\n"), "small"))),
    body);
}
