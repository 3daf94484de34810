// Moves through the recording, and has the panels draw each step.
//
// The page gets these modules joined into one, without their imports. So each import stands on one
// line, and no two modules declare the same name.

import { drawArrows, drawChart, drawHeap, glide, objectPlaces } from "./heap.js";
import { byId, grouped, textOf } from "./parts.js";
import { drawClasses, drawCode, drawEvents, drawOutput, opened, stepOf } from "./program.js";
import { cut, events, frameAt, last, lastUpTo, now, setNow, steps, stepsByThread, threads } from "./recording.js";
import { drawThreads, drawWorkingMemory } from "./threads.js";
/** @import { Frame } from "./recording.js" */

const slider = /** @type {HTMLInputElement} */ (byId("slider"));
const collections = events.filter(([, kind]) => kind === "gc");

let player = 0;
let addressTimer = 0;

function ending() {
  if (cut) {
    return "The recording ends here.";
  }
  const deadlock = events.find(([, kind]) => kind === "deadlock");
  return deadlock ? `The program is stuck in a ${deadlock[2]}.` : "The program has ended.";
}

/**
 * What is happening at this step, in a sentence.
 * @param {Frame} frame
 */
function caption({ kind, exception, call, method, op }) {
  const who = threads.length > 1 ? `[${threads[call.thread].name}] ` : "";
  switch (kind) {
    case "throw":
      return `${who}${textOf(exception ?? "")} is thrown in ${method.title}. The VM looks for a handler.`;
    case "unwind":
      return `${who}${method.title} has no handler for ${textOf(exception ?? "")}, so its frame is popped.`;
    case "gc":
      return `Next: ${collections.find(([before]) => before === now + 1)?.[2] ?? "a collection"}. Step to see it.`;
    case "exit":
      return ending();
    default:
      return `${who}Next: ${op.mnemonic} ${op.operands}`;
  }
}

function keepInAddress() {
  history.replaceState(null, "", `#${now + 1}`);
}

/** @param {number} step */
function go(step) {
  const collectionsSoFar = () => lastUpTo(collections, now, ([before]) => before);
  const earlier = collectionsSoFar();
  setNow(step);
  const glides = collectionsSoFar() !== earlier && !matchMedia("(prefers-reduced-motion)").matches;
  const places = glides ? objectPlaces() : null;
  document.getAnimations().forEach((animation) => animation.cancel());

  const frame = frameAt(now);
  slider.value = String(now);
  byId("position").textContent = `Step ${grouped(now + 1)} of ${grouped(steps.length)}`;
  Object.assign(byId("caption"), { textContent: caption(frame), title: caption(frame), className: frame.kind ?? "" });
  byId("chart").lastElementChild?.setAttribute("d", `M${(1000 * now) / Math.max(1, last)} 0v100`);
  drawCode(frame);
  drawEvents();
  drawOutput();
  drawThreads();
  drawWorkingMemory();
  drawClasses(frame);
  drawHeap();
  if (places) {
    glide(places);
  } else {
    drawArrows();
  }
  // Browsers refuse a flood of changes to the address, such as a held key would make.
  clearTimeout(addressTimer);
  addressTimer = setTimeout(keepInAddress, 200);
}

/** @param {number} direction */
function goToLine(direction) {
  const { call, op } = frameAt(now);
  const own = stepsByThread[call.thread];
  const isSameLine = (/** @type {Frame} */ other) => other.call === call && !other.kind && op.line !== null && other.op.line === op.line;
  let position = lastUpTo(own, now, (step) => step) + direction;
  while (position in own && isSameLine(frameAt(own[position]))) {
    position += direction;
  }
  go(own[position] ?? now + direction);
}

/**
 * @param {number} direction
 * @param {typeof events} candidates
 */
function goToEvent(direction, candidates) {
  const beyond = candidates.map(stepOf).filter((step) => Math.sign(step - now) === direction);
  go(beyond.at(direction > 0 ? 0 : -1) ?? now);
}

function togglePlay() {
  clearInterval(player);
  player = player ? 0 : setInterval(() => (now === last ? togglePlay() : go(now + 1)), 250);
  byId("play").textContent = player ? "Pause" : "Play";
}

/**
 * What the buttons and the keys do. The direction is 1, or -1 to go back.
 * @type {Record<string, (direction: number) => void>}
 */
const actions = {
  first: () => go(0),
  last: () => go(last),
  back: () => go(now - 1),
  step: (direction) => go(now + direction),
  leap: (direction) => go(now + 100 * direction),
  line: goToLine,
  event: (direction) => goToEvent(direction, events.filter(([, kind]) => kind !== "resolve")),
  collection: (direction) => {
    goToEvent(direction, collections);
    byId("heap").parentElement?.scrollIntoView({ block: "nearest" });
  },
  play: togglePlay,
};

/** @type {Record<string, [action: string, direction: number]>} */
const keys = {
  Home: ["first", 1],
  End: ["last", 1],
  ArrowLeft: ["step", -1],
  ArrowRight: ["step", 1],
  ArrowUp: ["line", -1],
  ArrowDown: ["line", 1],
  PageUp: ["leap", -1],
  PageDown: ["leap", 1],
  E: ["event", -1],
  e: ["event", 1],
  G: ["collection", -1],
  g: ["collection", 1],
  " ": ["play", 1],
};

function start() {
  addEventListener("keydown", (event) => {
    if (Object.hasOwn(keys, event.key) && !event.ctrlKey && !event.metaKey && !event.altKey) {
      event.preventDefault();
      const [action, direction] = keys[event.key];
      actions[action](direction);
      if (!event.repeat) {
        keepInAddress();
      }
    }
  });
  for (const button of /** @type {NodeListOf<HTMLButtonElement>} */ (document.querySelectorAll("[data-action]"))) {
    button.disabled = button.dataset.action === "collection" && collections.length === 0;
    button.onclick = (event) => {
      actions[button.dataset.action ?? ""](event.shiftKey ? -1 : 1);
      keepInAddress();
    };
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

if (cut || last < 0) {
  byId("cut").hidden = false;
  byId("cut").textContent = cut ? `This recording was ${cut[2]}.` : "No traced bytecode ran.";
}
if (last >= 0) {
  start();
}
