// A browser drops the focus when its element is removed, hidden or disabled, and the keyboard then
// starts again at the top. Here it goes to the element's replacement, or else to what was around it.

const controls = "a, button, input, select, textarea, summary, [tabindex]";

/** The data attributes around an element, which tell one row or card from the next. @param {HTMLElement} element */
const rowOf = (element) => JSON.stringify(lineOf(element).flatMap(({ dataset }) => Object.entries(dataset)));

/** @param {HTMLElement} element */
const nameOf = (element) => element.tagName + (element.ariaLabel ?? element.getAttribute("name") ?? element.getAttribute("href") ?? element.textContent);

/** An element and its ancestors. @type {(element: HTMLElement | null) => HTMLElement[]} */
const lineOf = (element) => (element ? [element, ...lineOf(element.parentElement)] : []);

/** @param {HTMLElement} element */
const usable = (element) => element.checkVisibility() && !element.matches(":disabled");

/** Returns a function that brings the focus back to where it is now, if it has been lost. */
export function markFocus() {
  const element = /** @type {HTMLElement} */ (document.activeElement);
  const line = lineOf(element);
  const row = rowOf(element);
  const name = element.matches("main") ? "" : nameOf(element);
  return () => {
    const now = /** @type {HTMLElement} */ (document.activeElement);
    if (now !== document.body && usable(now)) return;
    const around = line.find(usable);
    if (!around || around === document.body) return;
    /** @type {(selector: string) => HTMLElement[]} */
    const within = (selector) => /** @type {HTMLElement[]} */ ([...around.querySelectorAll(selector)]);
    const twins = within(controls).filter((other) => nameOf(other) === name && rowOf(other) === row && usable(other));
    const sameRow = () => (rowOf(around) === row ? undefined : within("*").find((other) => rowOf(other) === row));
    const next = around === element ? element : twins.length === 1 ? twins[0] : (sameRow() ?? around);
    if (!next.matches(controls)) next.tabIndex = -1;
    next.focus({ preventScroll: true });
  };
}

/** Looks after the focus for as long as the page is open. */
export function keepFocus() {
  let restore = () => {};
  addEventListener("focusin", () => (restore = markFocus()));
  // A click on the background gives the focus up on purpose.
  addEventListener("pointerdown", (event) => document.activeElement?.contains(/** @type {Node} */ (event.target)) || (restore = () => {}));
  new MutationObserver(() => restore()).observe(document.body, { subtree: true, childList: true, attributeFilter: ["hidden", "disabled"] });
}
