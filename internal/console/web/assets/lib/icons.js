const paths = {
  servers: "M2.5 3h11v4h-11zM2.5 9h11v4h-11zM5 5h.01M5 11h.01",
  runs: "M1.5 8h3l2-5 3 10 2-5h3",
  playground: "M3 4.5L6.5 8 3 11.5M8.5 12h4.5",
  skills: "M8 4.5C7 3.3 5 3 2 3v9c3 0 5 .3 6 1.5C9 12.3 11 12 14 12V3c-3 0-5 .3-6 1.5v9",
  context: "M2.5 3h11v8h-6l-3 2.5V11h-2zM5 6h6M5 8.3h4",
  scripts: "M3.5 2h6l3 3v9h-9zM6.7 7.3L5.5 9l1.2 1.7M9.3 7.3L10.5 9l-1.2 1.7",
  approvals: "M8 1.8l5 1.9v4c0 3-2 5.3-5 6.5-3-1.2-5-3.5-5-6.5v-4zM5.8 8l1.6 1.6 2.8-3",
  tenants: "M8.3 5.3a2.3 2.3 0 11-4.6 0 2.3 2.3 0 014.6 0zM1.5 13.5c.3-2.4 2-3.6 4.5-3.6s4.2 1.2 4.5 3.6M10.5 3.2a2.2 2.2 0 010 4.2M12.3 10.2c1.2.6 2 1.6 2.2 3.3",
  refresh: "M13.5 8a5.5 5.5 0 11-1.7-4M12.5 1.5v3h-3",
  reset: "M2.5 8a5.5 5.5 0 101.7-4M3.5 1.5v3h3",
  copy: "M5.5 5.5h8v8h-8zM10.5 3.5v-1h-8v8h1",
  search: "M11.5 7a4.5 4.5 0 11-9 0 4.5 4.5 0 019 0zM10.3 10.3L14 14",
  lock: "M3.5 7.5h9v6h-9zM5.5 7.5V5a2.5 2.5 0 015 0v2.5",
  close: "M4 4l8 8M12 4l-8 8",
  leave: "M6.5 13.5h-4v-11h4M10.5 5l3 3-3 3M13.5 8h-7",
};

/** @typedef {keyof typeof paths} IconName */

/** @param {IconName} name */
export function icon(name) {
  const namespace = "http://www.w3.org/2000/svg";
  const svg = document.createElementNS(namespace, "svg");
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(namespace, "path")).setAttribute("d", paths[name]);
  return svg;
}
