// Small parts that every panel uses. The program's text reaches the page only as text nodes.

import { at, now, objects } from "./recording.js";
/** @import { Fields, Timeline, Value } from "./recording.js" */

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @param {string} tag
 * @param {string} className
 * @param {...(Node | string | false)} children
 */
export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children.filter((child) => child !== false));
  return made;
}

/**
 * @param {string} className
 * @param {string} outline
 */
export function path(className, outline) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", "path");
  made.setAttribute("class", className);
  made.setAttribute("d", outline);
  return made;
}

/**
 * Gives `parent` these children, but keeps the nodes that are already right. Laying out new ones
 * would be most of the cost of a step. A kept node keeps its listeners, so only panels have any.
 * @param {Node} parent
 * @param {Node[]} children
 */
export function update(parent, children) {
  const present = [...parent.childNodes];
  present.slice(children.length).forEach((node) => node.remove());
  children.forEach((child, index) => {
    const old = present[index];
    if (!old) {
      parent.appendChild(child);
    } else if (old.isEqualNode(child)) {
      return;
    } else if (old.cloneNode().isEqualNode(child.cloneNode())) {
      update(old, [...child.childNodes]);
    } else {
      old.replaceWith(child);
    }
  });
}

/**
 * Fills a panel, and scrolls it only if what matters is out of sight: the first match of the first
 * selector that has one.
 * @param {string} id
 * @param {(HTMLElement | false)[]} rows
 */
export function fill(id, rows, selectors = [".now"]) {
  const panel = byId(id);
  update(panel, rows.filter((row) => row !== false));
  const target = selectors.map((selector) => panel.querySelector(selector)).find(Boolean);
  if (!target) {
    return;
  }
  const [own, frame] = [target.getBoundingClientRect(), panel.getBoundingClientRect()];
  if (own.top < frame.top || own.bottom > frame.bottom) {
    panel.scrollTop += own.top - frame.top - Math.max(0, (frame.height - own.height) / 3);
  }
}

/** @param {string | number} text */
export const span = (text, className = "") => element("span", className, String(text));

/**
 * @param {string} title
 * @param {string} aside
 */
export const heading = (title, aside) => element("h3", "", span(title), span(aside, "faint"));

/**
 * Says what is left out, at the place where it would be.
 * @param {string} text
 */
export const omission = (text) => element("p", "omission", `… ${text}`);

/** @param {number} count */
export const grouped = (count) => count.toLocaleString("en");

/**
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} count */
export function bytes(count) {
  const unit = Number(count >= 4 << 10) + Number(count >= 4 << 20);
  return `${Math.floor(count / 1024 ** unit)} ${["B", "KB", "MB"][unit]}`;
}

/** @param {Value} value */
export function textOf(value) {
  if (typeof value === "number") {
    return ["unset", "second slot"][value];
  }
  return typeof value === "string" ? value : value[0];
}

/**
 * One variable. If it refers to an object that is drawn, an arrow starts here.
 * @param {(string | Node)[]} labels
 * @param {Value} value
 * @param {boolean} isChanged
 */
export function slot(labels, value, isChanged) {
  const shown = span(textOf(value), typeof value === "number" ? "faint" : "");
  const row = element("div", isChanged ? "slot now" : "slot", ...labels, shown);
  shown.title = textOf(value);
  if (Array.isArray(value)) {
    if (at(objects[value[1]]?.standings ?? []) === "drawn") {
      shown.className = "reference";
      row.dataset.to = String(value[1]);
    } else {
      shown.className = "reference undrawn";
      shown.title += " is not drawn";
    }
  }
  return row;
}

/**
 * @param {Timeline<Fields>} timeline
 * @param {boolean} marksChanges
 */
export function fieldRows(timeline, marksChanges) {
  const before = marksChanges ? at(timeline, now - 1) : undefined;
  return (at(timeline) ?? []).map(([name, value], index) => {
    const isChanged = before !== undefined && textOf(before[index][1]) !== textOf(value);
    return slot(name ? [span(name)] : [], value, isChanged);
  });
}
