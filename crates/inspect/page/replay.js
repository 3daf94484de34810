// Draws one step of a recording. The program's text reaches the page only as text nodes.

/**
 * A value is its text, or its text and the number of its object. 0 is an unset slot, and 1 the
 * second slot of a long or double.
 * @typedef {string | [text: string, object: number] | 0 | 1} Value
 * @typedef {[name: string, value: Value][]} Fields
 * @typedef {[call: number, pc: number, stack: Value[]]} Step
 * @typedef {[title: string, pc: number | null]} Untraced A native frame has no pc.
 * @typedef {[origin: [thread: number, method: number, callerStep: number | null, between: Untraced[]],
 *   locals: Timeline<Value>[]]} Call
 * @typedef {[pc: number, mnemonic: string, operands: string, line: number | null,
 *   poolIndex: number | null, argumentSlots: number | null]} Op
 * @typedef {{title: string, class: number, file: string, source: number | null, code: Op[],
 *   names: [startPc: number, endPc: number, name: string][][]}} Method Its names are by slot.
 * @typedef {{name: string, from: number, pool: [index: number, kind: string, text: string][],
 *   resolved: Record<number, [from: number, target: string]>, statics: Timeline<Fields>}} Class
 * @typedef {[space: number, address: number, age: number]} Place
 * @typedef {{title: string, size: number, places: Timeline<Place | null>, slots: Timeline<Fields>}} HeapObject
 * @typedef {{steps: Step[], calls: Call[], methods: Method[], classes: Class[], sources: string[][],
 *   threads: {name: string, tlab: Timeline<[used: number, size: number]>}[],
 *   objects: Record<number, HeapObject>,
 *   events: [before: number, kind: string, text: string, thread: number | null][],
 *   heap: [before: number, used: number[], size: number[]][]}} Recording
 */

/**
 * Values with the steps from which they hold.
 * @template T
 * @typedef {[from: number, value: T][]} Timeline
 */

const MOST_FRAMES = 24;
const MOST_THREADS = 12;
const MOST_OBJECTS = 60;
const MOST_UNREACHED = 4;
/** At least this many lines of code are drawn on each side of the current one. */
const NEARBY = 100;
const SPACES = ["eden", "survivor", "old"];

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const slider = /** @type {HTMLInputElement} */ (byId("slider"));

/** @type {Recording} */
const recording = JSON.parse(byId("recording").textContent ?? "");
const { steps, calls, methods, classes, sources, threads, objects, events, heap } = recording;
const last = steps.length - 1;
const collections = events.filter(([, kind]) => kind === "gc");
/** Each stay of an object in a space, oldest object first. Going through these is quicker than asking each object. */
const stays = Object.entries(objects).flatMap(([number, { places }]) =>
  places.flatMap(([from, place], index) =>
    place ? [{ number: Number(number), space: place[0], from, until: places[index + 1]?.[0] ?? steps.length + 1 }] : [],
  ),
);

/** @type {number[][]} */
const stepsByThread = threads.map(() => []);
steps.forEach(([call], step) => stepsByThread[calls[call][0][0]].push(step));

let now = 0;
let player = 0;
/** The objects that the frames and statics on the page refer to. @type {Set<number>} */
let roots = new Set();
/** The classes that the reader has opened or closed, by number. @type {Map<number, boolean>} */
const opened = new Map();

// Looking things up

/**
 * The index of the last item whose key is at most `limit`, or -1.
 * @template T
 * @param {T[]} items
 * @param {number} limit
 * @param {(item: T) => number} key
 */
function lastUpTo(items, limit, key) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (key(items[middle]) <= limit) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low - 1;
}

/**
 * @template T
 * @param {Timeline<T>} timeline
 * @returns {T | undefined}
 */
const at = (timeline, step = now) => timeline[lastUpTo(timeline, step, (entry) => entry[0])]?.[1];

/** @param {number} step */
function frameAt(step) {
  const [call, pc, stack] = steps[step];
  const [[thread, number, callerStep, between], slots] = calls[call];
  const locals = slots.map((timeline) => at(timeline, step) ?? 0);
  const method = methods[number];
  const index = lastUpTo(method.code, pc, ([offset]) => offset);
  return { call, pc, stack, locals, thread, callerStep, between, method, index, op: method.code[index] };
}

/** @typedef {ReturnType<typeof frameAt>} Frame */

// Small parts

/**
 * @param {string} tag
 * @param {string} className
 * @param {...(Node | string | false)} children
 */
function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children.filter((child) => child !== false));
  return made;
}

/**
 * @param {string} className
 * @param {string} outline
 */
function path(className, outline) {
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
function update(parent, children) {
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

/** @param {string | number} text */
const span = (text, className = "") => element("span", className, String(text));

/**
 * @param {string} title
 * @param {string} aside
 */
const heading = (title, aside) => element("h3", "", title, span(aside, "faint"));

/** @param {number} count */
const grouped = (count) => count.toLocaleString("en");

/** @param {number} count */
function bytes(count) {
  const unit = Number(count >= 4 << 10) + Number(count >= 4 << 20);
  return `${Math.floor(count / 1024 ** unit)} ${["B", "KB", "MB"][unit]}`;
}

/**
 * @param {(string | Node)[]} labels
 * @param {Value} value
 * @param {Value | undefined} before
 */
function slot(labels, value, before = value) {
  const text = typeof value === "number" ? ["unset", "second slot"][value] : typeof value === "string" ? value : value[0];
  const shown = span(text, typeof value === "number" ? "faint" : Array.isArray(value) ? "reference" : "");
  const row = element("div", String(value) === String(before) ? "slot" : "slot now", ...labels, shown);
  shown.title = text;
  if (Array.isArray(value)) {
    row.dataset.to = String(value[1]);
    roots.add(value[1]);
  }
  return row;
}

/** @param {Timeline<Fields>} timeline */
function fieldRows(timeline) {
  const before = at(timeline, now - 1);
  return (at(timeline) ?? []).map(([name, value], index) => slot(name ? [span(name)] : [], value, before?.[index]?.[1]));
}

/**
 * Fills a panel, and scrolls it only if its marked row is out of sight.
 * @param {string} id
 * @param {HTMLElement[]} rows
 */
function fill(id, rows) {
  const panel = byId(id);
  update(panel, rows);
  const row = /** @type {HTMLElement | null} */ (panel.querySelector(".now"));
  const offset = row ? row.offsetTop - panel.scrollTop : 0;
  if (row && (offset < 0 || offset > panel.clientHeight - 2 * row.offsetHeight)) {
    panel.scrollTop = row.offsetTop - panel.clientHeight / 3;
  }
}

// Code and events

/**
 * @template T
 * @param {T[]} items
 * @param {number} current
 * @param {(item: T, index: number) => Node[]} cells
 */
function lines(items, current, cells) {
  // The window moves in leaps, so that most steps leave its lines as they are.
  const first = Math.max(0, current - (current % NEARBY) - NEARBY);
  const line = (/** @type {T} */ item, /** @type {number} */ index) =>
    element("div", first + index === current ? "line now" : "line", ...cells(item, first + index));
  return items.slice(first, first + 3 * NEARBY).map(line);
}

/** @param {Frame} frame */
function drawCode({ method, index, op: [, , , line] }) {
  byId("file").textContent = `Source: ${method.file}${line ? `, line ${line}` : ""}`;
  byId("method").textContent = `Bytecode: ${method.title}`;
  const missing = element("p", "faint", `${method.file} was not found. --source-path says where to look.`);
  const source = method.source === null ? null : sources[method.source];
  fill("source", source ? lines(source, (line ?? 0) - 1, (text, row) => [span(row + 1), span(text)]) : [missing]);
  fill("code", lines(method.code, index, ([pc, mnemonic, operands]) => [span(pc), span(mnemonic, "mnemonic"), span(operands)]));
}

function drawEvents() {
  const end = now === last ? events.length : lastUpTo(events, now, ([before]) => before) + 1;
  const rows = events.slice(Math.max(0, end - 40), end).map(([before, kind, text, thread]) => {
    const isAlarm = ["throw", "catch", "unwind", "stale", "limit"].includes(kind);
    const who = thread !== null && threads.length > 1 ? `[${threads[thread].name}] ` : "";
    const step = span(Math.min(before, last) + 1);
    const row = element("div", before >= now ? "line now" : "line", step, span(who + text, isAlarm ? "alarm" : ""));
    row.dataset.step = String(before);
    return row;
  });
  update(byId("events"), rows);
  byId("events").scrollTop = byId("events").scrollHeight;
}

// Threads

/** @param {Untraced} frame */
function untracedFrame([title, pc]) {
  const place = pc === null ? "native, pc undefined" : `pc ${pc}`;
  return element("div", pc === null ? "frame untraced native" : "frame untraced", heading(title, place));
}

/**
 * @param {Frame} frame
 * @param {Frame | undefined} before The frame at the thread's previous step.
 * @param {boolean} isCalling If so, the arguments have become the callee's locals.
 */
function tracedFrame(frame, before, isCalling) {
  const { method, pc, stack, locals, callerStep, between, op } = frame;
  const earlier = before?.call === frame.call ? before : frame;
  const operands = stack.slice(0, stack.length - (isCalling ? (op[5] ?? 0) : 0));
  const nameOf = (/** @type {number} */ index) => method.names[index].find(([start, end]) => start <= pc && pc < end)?.[2] ?? "";
  const caller = callerStep === null ? null : frameAt(callerStep);
  const returnsTo = between[0]?.[0] ?? (caller ? `${caller.method.title}, pc ${caller.method.code[caller.index + 1]?.[0]}` : "the VM");
  return element(
    "div",
    frame.call === steps[now][0] ? "frame running" : "frame",
    heading(method.title, `pc ${pc}`),
    element("p", "", locals.length > 0 ? "locals" : "no locals"),
    ...locals.map((value, index) => slot([span(index, "faint"), span(nameOf(index))], value, earlier.locals[index])),
    element("p", "", operands.length > 0 ? "operand stack, top first" : "operand stack: empty"),
    ...operands.map((value, index) => slot([span(index, "faint")], value, earlier.stack[index] ?? 0)).toReversed(),
    element("p", "", `constant pool: ${classes[method.class].name}`),
    element("p", "", `returns to ${returnsTo}`),
  );
}

/**
 * The frame that a call is about to push for a native method, or in which another thread now is.
 * @param {Frame} frame
 * @param {boolean} isRunning
 */
function calleeFrame({ method, op: [, , name, , poolIndex, argumentSlots] }, isRunning) {
  const isNative = classes[method.class].resolved[poolIndex ?? 0]?.[1].startsWith("native");
  if (argumentSlots === null || (isRunning && !isNative)) {
    return false;
  }
  return isNative ? untracedFrame([name, null]) : element("div", "frame untraced", heading(name, "called"));
}

/** @param {number} number */
function threadBox(number) {
  const own = stepsByThread[number];
  const position = lastUpTo(own, now, (step) => step);
  const [top, isRunning] = [frameAt(own[position]), own[position] === now];
  const [used, size] = at(threads[number].tlab) ?? [0, 0];
  const meter = Object.assign(document.createElement("meter"), { max: size || 1, value: used });
  const tlab = element("div", "tlab", "TLAB", meter, size > 0 ? `${bytes(used)} of ${bytes(size)}` : "none yet");
  const hasLeft = !isRunning && top.callerStep === null && top.op[1].endsWith("return");
  const state = hasLeft ? "outside the traced code" : `${isRunning ? "running, " : ""}pc ${top.pc}`;
  const box = element("div", "thread", heading(threads[number].name, state), tlab, !hasLeft && calleeFrame(top, isRunning));
  const before = isRunning && position > 0 ? frameAt(own[position - 1]) : undefined;
  /** @type {Frame | null} */
  let frame = hasLeft ? null : top;
  for (let depth = 0; frame && depth < MOST_FRAMES; depth++) {
    const { between, callerStep } = /** @type {Frame} */ (frame);
    const shown = between.filter(([, pc], index) => pc === null || index < 2 || index === between.length - 1);
    box.append(tracedFrame(frame, before, frame !== top), ...shown.map(untracedFrame));
    if (shown.length < between.length) {
      box.lastChild?.before(element("p", "faint", `… ${between.length - shown.length} more untraced frames`));
    }
    frame = callerStep === null ? null : frameAt(callerStep);
  }
  box.append(frame ? element("p", "faint", "… and more callers") : "");
  return box;
}

/** @param {Frame} frame */
function drawThreads({ thread }) {
  const lastSteps = stepsByThread.map((own) => own[lastUpTo(own, now, (step) => step)] ?? -1);
  const started = [...threads.keys()].filter((number) => number !== thread && lastSteps[number] >= 0);
  const recent = started.toSorted((a, b) => lastSteps[b] - lastSteps[a]).slice(0, MOST_THREADS);
  update(byId("threads"), [thread, ...recent].map(threadBox));
}

// The method area and the heap

/** @param {Frame} frame */
function drawClasses({ method, op }) {
  const current = classes[method.class];
  const others = classes.filter((other) => other !== current && other.from <= now).slice(-100);
  const boxes = [current, ...others].map((shown) => {
    const number = classes.indexOf(shown);
    const open = opened.get(number) ?? shown === current;
    const summary = element("summary", "", `${shown.name} `, span(`constant pool: ${shown.pool.length} references`, "faint"));
    summary.dataset.class = String(number);
    const entries = (open ? shown.pool : []).map(([index, kind, text]) => {
      const [from, target] = shown.resolved[index] ?? [Infinity, ""];
      const state = from <= now ? span(`→ ${target}`) : span("unresolved", "faint");
      const row = element("div", shown === current && index === op[4] ? "entry now" : "entry", span(`#${index}`, "faint"), span(text), state);
      row.title = `${kind} ${text} ${state.textContent}`;
      return row;
    });
    const statics = fieldRows(shown.statics);
    statics.forEach((row) => row.prepend(span("static", "faint")));
    const details = Object.assign(element("details", "", summary, ...statics.filter(() => open), ...entries), { open });
    return element("div", "class", details, ...statics.filter(() => !open));
  });
  fill("classes", boxes);
}

/**
 * @param {number} number
 * @param {boolean} isReached
 */
function objectBox(number, isReached) {
  const { title, size, places, slots } = objects[number];
  const [, address, age] = at(places) ?? [0, 0, 0];
  const rows = isReached ? fieldRows(slots) : [];
  const box = element("div", isReached ? "object" : "object unreached", heading(`${title} #${number}`, age > 0 ? `age ${age}` : ""));
  const isFlat = /^(boolean|byte|char|short|int|long|float|double)\[\d+\]$/.test(title);
  box.append(element("div", isFlat ? "cells" : "", ...rows));
  return Object.assign(box, { id: `object${number}`, title: `${size} bytes at 0x${address.toString(16)}` });
}

/** Draws what the roots lead to, and faintly the newest of the other objects. */
function drawHeap() {
  const reached = new Set();
  for (const number of roots) {
    if (reached.size < MOST_OBJECTS && objects[number] && at(objects[number].places)) {
      reached.add(number);
      at(objects[number].slots)?.forEach(([, value]) => Array.isArray(value) && roots.add(value[1]));
    }
  }
  /** @type {number[][]} */
  const residents = [[], [], [], []];
  for (const { number, space, from, until } of stays) {
    if (from <= now && now < until) {
      residents[space].push(number);
    }
  }
  const [, used, size] = heap[Math.max(0, lastUpTo(heap, now, ([before]) => before))];
  const [eden, lower, upper, old] = ["Eden", "Survivor 0", "Survivor 1", "Old generation"].map((name, space) => {
    const others = residents[space].slice(-MOST_OBJECTS - MOST_UNREACHED).filter((number) => !reached.has(number));
    const own = [...reached].filter((number) => at(objects[number].places)?.[0] === space);
    const shown = [...own.toSorted((a, b) => a - b), ...others.slice(-MOST_UNREACHED)];
    const [pool, hidden] = [[0, 1, 1, 2][space], residents[space].length - shown.length];
    const more = hidden > 0 && span(`and ${grouped(hidden)} more`, "faint");
    const boxes = element("div", "objects", ...shown.map((number) => objectBox(number, reached.has(number))), more);
    return element("div", `space ${SPACES[pool]}`, heading(name, pool === 1 ? "" : `${bytes(used[pool])} of ${bytes(size[pool])}`), boxes);
  });
  update(byId("heap"), [eden, element("div", "survivors", lower, upper), old]);
  byId("legend").replaceChildren(
    "Heap over time, the JDK's objects included:",
    ...["Eden", "Survivor", "Old"].map((name, pool) => element("span", SPACES[pool], element("b", "", "■ "), `${name} ${bytes(used[pool])}`)),
  );
}

/**
 * Lets objects glide from where they were drawn before.
 * @param {Map<string, DOMRect>} places
 */
function glide(places) {
  for (const box of byId("heap").querySelectorAll(".object")) {
    const [from, to] = [places.get(box.id), box.getBoundingClientRect()];
    if (from) {
      box.animate({ translate: [`${from.x - to.x}px ${from.y - to.y}px`, "0 0"] }, { duration: 500, easing: "ease-in-out" });
    }
  }
}

/** @param {Element | null} part */
function boundsInSight(part) {
  const [own, panel] = [part?.getBoundingClientRect(), part?.closest(".scroll")?.getBoundingClientRect()];
  return own && panel && own.top >= panel.top && own.top + 14 <= panel.bottom ? own : null;
}

function drawArrows() {
  const arrows = [...document.querySelectorAll("#threads [data-to], #heap [data-to], #classes [data-to]")].flatMap((row) => {
    const from = boundsInSight(row.closest("#classes") ? row.lastElementChild : row);
    const to = boundsInSight(document.getElementById(`object${row.getAttribute("data-to")}`));
    if (!from || !to) {
      return [];
    }
    // An arrow leaves and arrives on the sides that face each other, or else both on the left.
    const [out, into] = to.left >= from.right ? [1, 1] : to.right <= from.left ? [-1, -1] : [-1, 1];
    const [x, y] = [out > 0 ? from.right : from.left, from.top + from.height / 2];
    const [endX, endY] = [into > 0 ? to.left : to.right, to.top + 8];
    const bend = Math.min(70, 18 + Math.abs(endX - x) / 4);
    const head = `m${-6 * into} -3.5l${6 * into} 3.5l${-6 * into} 3.5`;
    return path("", `M${x} ${y}C${x + out * bend} ${y} ${endX - into * bend} ${endY} ${endX} ${endY}${head}`);
  });
  update(byId("arrows"), arrows);
}

function drawChart() {
  const total = (/** @type {number[]} */ used) => used.reduce((sum, part) => sum + part, 0);
  const highest = heap.reduce((most, [, used]) => Math.max(most, total(used)), 1);
  const areas = SPACES.map((name, pool) => {
    const level = (/** @type {number[]} */ used) => 100 - (92 * total(used)) / highest;
    const x = (/** @type {number} */ before) => Math.min(1000, (1000 * before) / Math.max(1, last));
    const top = heap.map(([before, used]) => `H${x(before)}V${level(used.slice(pool))}`);
    const bottom = heap.map(([before, used]) => `V${level(used.slice(pool + 1))}H${x(before)}`).toReversed();
    return path(name, `M0 100${top.join("")}H1000${bottom.join("")}Z`);
  });
  byId("chart").replaceChildren(...areas, path("cursor", ""));
}

// Moving through time

/** @param {number} step */
function go(step) {
  const collectionsSoFar = () => lastUpTo(collections, now, ([before]) => before);
  const earlier = collectionsSoFar();
  now = Math.max(0, Math.min(last, Math.round(step)));
  const glides = collectionsSoFar() !== earlier && !matchMedia("(prefers-reduced-motion)").matches;
  const boxes = glides ? [...byId("heap").querySelectorAll(".object")] : [];
  const places = new Map(boxes.map((box) => [box.id, box.getBoundingClientRect()]));
  slider.value = String(now);
  byId("position").textContent = `Step ${grouped(now + 1)} of ${grouped(steps.length)}`;
  byId("chart").lastElementChild?.setAttribute("d", `M${(1000 * now) / Math.max(1, last)} 0v100`);
  roots = new Set();
  const frame = frameAt(now);
  drawCode(frame);
  drawEvents();
  drawThreads(frame);
  drawClasses(frame);
  drawHeap();
  drawArrows();
  if (places.size > 0) {
    glide(places);
    byId("arrows").animate({ opacity: [0, 0, 0, 1] }, 650);
  }
}

/** @param {number} direction */
function nextLine(direction) {
  const [own, { call, op }] = [stepsByThread[frameAt(now).thread], frameAt(now)];
  let position = lastUpTo(own, now, (step) => step) + direction;
  while (position in own && steps[own[position]][0] === call && op[3] !== null && frameAt(own[position]).op[3] === op[3]) {
    position += direction;
  }
  return own[position] ?? now + direction;
}

/**
 * @param {number} direction
 * @param {(kind: string) => boolean} isWanted
 */
function nextEvent(direction, isWanted) {
  const beyond = events.filter(([before, kind]) => isWanted(kind) && Math.sign(before - now) === direction);
  return beyond.at(direction > 0 ? 0 : -1)?.[0] ?? now;
}

function togglePlay() {
  clearInterval(player);
  player = player ? 0 : setInterval(() => (now === last ? togglePlay() : go(now + 1)), 250);
  byId("play").textContent = player ? "Pause" : "Play";
}

/** @type {Record<string, () => void>} */
const keys = {
  Home: () => go(0),
  End: () => go(last),
  ArrowLeft: () => go(now - 1),
  ArrowRight: () => go(now + 1),
  ArrowUp: () => go(nextLine(-1)),
  ArrowDown: () => go(nextLine(1)),
  PageUp: () => go(now - 100),
  PageDown: () => go(now + 100),
  E: () => go(nextEvent(-1, (kind) => kind !== "resolve")),
  e: () => go(nextEvent(1, (kind) => kind !== "resolve")),
  G: () => go(nextEvent(-1, (kind) => kind === "gc")),
  g: () => go(nextEvent(1, (kind) => kind === "gc")),
  " ": togglePlay,
};

function start() {
  addEventListener("keydown", (event) => {
    if (Object.hasOwn(keys, event.key) && !event.ctrlKey && !event.metaKey && !event.altKey) {
      event.preventDefault();
      keys[event.key]();
    }
  });
  for (const button of document.querySelectorAll("button")) {
    button.onclick = keys[button.dataset.key ?? ""];
  }
  slider.max = String(last);
  slider.oninput = () => go(slider.valueAsNumber);
  byId("chart").onclick = (event) => {
    const { left, width } = byId("chart").getBoundingClientRect();
    go((last * (event.clientX - left)) / width);
  };
  byId("events").onclick = ({ target }) => {
    const row = /** @type {Element} */ (target).closest("[data-step]");
    go(Number(row?.getAttribute("data-step") ?? now));
  };
  byId("classes").onclick = (event) => {
    const summary = /** @type {Element} */ (event.target).closest("summary");
    if (summary) {
      event.preventDefault();
      opened.set(Number(summary.dataset.class), !summary.closest("details")?.open);
      go(now);
    }
  };
  addEventListener("resize", drawArrows);
  addEventListener("scroll", drawArrows, true);
  const goToAddress = () => go((Number(location.hash.slice(1)) || 1) - 1);
  addEventListener("hashchange", goToAddress);
  drawChart();
  goToAddress();
}

const cut = events.find(([, kind]) => kind === "limit");
if (cut || last < 0) {
  byId("cut").hidden = false;
  byId("cut").textContent = cut ? `This recording was ${cut[2]}.` : "No traced bytecode ran.";
}
if (last >= 0) {
  start();
}
