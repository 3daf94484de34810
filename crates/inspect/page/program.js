// The panels about the program's text and doings: source, bytecode, events, output and classes.

import { byId, counted, element, fieldRows, fill, omission, span, update } from "./parts.js";
import { classes, events, last, lastUpTo, now, recording, sources, threads } from "./recording.js";
/** @import { Frame } from "./recording.js" */

/** At least this many lines of code are drawn on each side of the current one. */
const NEARBY = 100;
const MOST_EVENTS = 40;
const MOST_WRITES = 400;
const MOST_CLASSES = 100;
const ALARMS = ["throw", "catch", "unwind", "stale", "deadlock", "limit"];

/** The classes that the reader has opened or closed, by number. @type {Map<number, boolean>} */
export const opened = new Map();

/**
 * @template T
 * @param {T[]} items
 * @param {number} current
 * @param {(item: T, index: number) => Node[]} cells
 */
function lines(items, current, cells) {
  // The window moves in leaps, so that most steps leave its lines as they are.
  const first = Math.max(0, current - (current % NEARBY) - NEARBY);
  const end = first + 3 * NEARBY;
  const line = (/** @type {T} */ item, /** @type {number} */ index) =>
    element("div", first + index === current ? "line now" : "line", ...cells(item, first + index));
  return [
    first > 0 && omission(counted(first, "earlier line")),
    ...items.slice(first, end).map(line),
    end < items.length && omission(counted(items.length - end, "more line")),
  ];
}

/**
 * A line that is too long for its panel wraps, and keeps its indentation.
 * @param {string} text
 */
function sourceText(text) {
  const code = span(text.trimStart());
  code.style.paddingLeft = `min(${text.length - text.trimStart().length}ch, 40%)`;
  return code;
}

/** @param {Frame} frame */
export function drawCode({ method, index, op: { line } }) {
  byId("file").textContent = `Source: ${method.file}${line ? `, line ${line}` : ""}`;
  byId("method").textContent = `Bytecode: ${method.title}`;
  if (method.source === null) {
    fill("source", [element("p", "faint", `${method.file} was not found. --source-path says where to look.`)]);
  } else {
    fill("source", lines(sources[method.source], (line ?? 0) - 1, (text, row) => [span(row + 1), sourceText(text)]));
  }
  fill("code", lines(method.code, index, (op) => [span(op.pc), span(op.mnemonic, "mnemonic"), span(op.operands)]));
}

/**
 * The step at which to see an event. A collection is best seen from just before it.
 * @param {typeof events[number]} event
 */
export const stepOf = ([before, kind]) => Math.min(last, kind === "gc" ? before - 1 : before);

/**
 * @param {string} id
 * @param {(HTMLElement | false)[]} rows
 */
function fillLog(id, rows) {
  update(byId(id), rows.filter((row) => row !== false));
  byId(id).scrollTop = byId(id).scrollHeight;
}

export function drawEvents() {
  const end = now === last ? events.length : lastUpTo(events, now, ([before]) => before) + 1;
  const first = Math.max(0, end - MOST_EVENTS);
  const rows = events.slice(first, end).map((event) => {
    const [before, kind, text, thread] = event;
    const who = thread !== null && threads.length > 1 ? `[${threads[thread].name}] ` : "";
    const words = span(who + text, ALARMS.includes(kind) ? "alarm" : "");
    const row = element("div", before >= now ? "line now" : "line", span(Math.max(0, stepOf(event)) + 1), words);
    row.dataset.step = String(stepOf(event));
    return row;
  });
  fillLog("events", [first > 0 && omission(counted(first, "earlier event")), ...rows]);
}

export function drawOutput() {
  const end = lastUpTo(recording.output, now, ([before]) => before) + 1;
  const first = Math.max(0, end - MOST_WRITES);
  const pieces = recording.output.slice(first, end).map(([before, stream, text]) => {
    if (stream === "cut") {
      return omission(text);
    }
    return span(text, `${stream === "err" ? "alarm" : ""} ${before === now ? "now" : ""}`);
  });
  fillLog("output", [first > 0 && omission("earlier output"), end === 0 && span("Nothing yet.", "faint"), ...pieces]);
}

/** @param {Frame} frame */
export function drawClasses({ method, op }) {
  const current = classes[method.class];
  const others = classes.filter((other) => other !== current && other.from <= now);
  const boxes = [current, ...others.slice(-MOST_CLASSES)].map((shown) => {
    const number = classes.indexOf(shown);
    const open = opened.get(number) ?? shown === current;
    const summary = element("summary", "", `${shown.name} `, span(`constant pool: ${counted(shown.pool.length, "reference")}`, "faint"));
    summary.dataset.class = String(number);
    const entries = (open ? shown.pool : []).map(([index, kind, text]) => {
      const [from, target] = shown.resolved[index] ?? [Infinity, ""];
      const state = from <= now ? span(`→ ${target}`) : span("unresolved", "faint");
      const isUsed = shown === current && index === op.constant;
      const row = element("div", isUsed ? "entry now" : "entry", span(`#${index}`, "faint"), span(text), state);
      row.title = `${kind} ${text} ${state.textContent}`;
      return row;
    });
    const statics = fieldRows(shown.statics, true);
    statics.forEach((row) => row.prepend(span("static", "faint")));
    // The statics stay in sight when the pool is folded away.
    const details = Object.assign(element("details", "", summary), { open });
    const box = element("div", "class", details);
    (open ? details : box).append(...statics, ...entries);
    return box;
  });
  const rest = others.length - MOST_CLASSES;
  fill("classes", [...boxes, rest > 0 && omission(`${rest} more classes`)], [".slot.now", ".now"]);
}
