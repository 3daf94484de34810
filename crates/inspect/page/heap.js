// The heap: its objects in their spaces, the arrows that lead to them, and its size over time.

import { byId, bytes, counted, element, fieldRows, fill, grouped, heading, omission, path, span, update } from "./parts.js";
import { at, heap, last, now, objects, recording, steps } from "./recording.js";

/** Of the held objects and of the unreached ones, each space shows only the newest. */
const MOST_APART = 4;
const POOLS = ["eden", "survivor", "old"];
const SPACES = ["Eden", "Survivor 0", "Survivor 1", "Old generation"];

/** When each object is in the heap, oldest first. Going through these is quicker than asking each object. */
const lives = Object.entries(objects).map(([number, { places }]) => {
  const [end, place] = places[places.length - 1];
  return { number: Number(number), from: places[0][0], until: place ? Infinity : end };
});

/**
 * What the collection that follows `step` does to the object.
 * @param {number} number
 * @param {number} step
 */
function fate(number, step) {
  const [before, after] = [step, step + 1].map((when) => at(objects[number].places, when));
  if (steps[step]?.[3] !== "gc" || !before) {
    return "";
  }
  if (!after) {
    return "→ freed";
  }
  if (after[0] !== before[0]) {
    return `→ ${SPACES[after[0]]}`;
  }
  return after[1] === before[1] ? "" : "→ a lower address";
}

/** @param {number} number */
function objectBox(number) {
  const { title, size, omitted, places, standings, slots } = objects[number];
  const [, address, age] = at(places) ?? [0, 0, 0];
  const standing = at(standings);
  const header = heading(`${title} #${number}`, age > 0 ? `age ${age}` : "");
  header.classList.toggle("now", places[0][0] === now || fate(number, now - 1) !== "");
  const box = element("div", standing === "drawn" ? "object" : `object ${standing}`, header);
  if (standing === "drawn") {
    const isFlat = /^(boolean|byte|char|short|int|long|float|double)\[\d+\]$/.test(title);
    const rows = fieldRows(slots, at(standings, now - 1) === "drawn");
    box.append(element("div", isFlat ? "cells" : "", ...rows), omitted > 0 ? omission(`${grouped(omitted)} more`) : "");
  } else {
    // Only a string's contents are sure to be as they were last read.
    box.append(...(title === "String" ? fieldRows(slots, false) : []));
    box.append(element("p", "faint", standing === "held" ? "alive; holder not drawn" : "unreached"));
  }
  box.append(fate(number, now) && element("p", "fate", fate(number, now)));
  return Object.assign(box, { id: `object${number}`, title: `${size} bytes at 0x${address.toString(16)}` });
}

export function drawHeap() {
  /** @type {{drawn: number[], held: number[], unreached: number[]}[]} */
  const residents = SPACES.map(() => ({ drawn: [], held: [], unreached: [] }));
  for (const { number, from, until } of lives) {
    const standing = from <= now && now < until ? at(objects[number].standings) : "hidden";
    if (standing && standing !== "hidden") {
      residents[at(objects[number].places)?.[0] ?? 0][standing].push(number);
    }
  }
  const [used, size] = at(heap) ?? heap[0][1];
  const [eden, lower, upper, old] = residents.map(({ drawn, held, unreached }, space) => {
    const pool = [0, 1, 1, 2][space];
    const shown = [...drawn, ...held.slice(-MOST_APART), ...unreached.slice(-MOST_APART)];
    const more = [
      held.length > MOST_APART && omission(counted(held.length - MOST_APART, "more live object")),
      unreached.length > MOST_APART && omission(counted(unreached.length - MOST_APART, "more unreached object")),
    ];
    const figure = pool === 1 ? "" : `${bytes(used[pool])} of ${bytes(size[pool])}`;
    return element("div", `space ${POOLS[pool]}`, heading(SPACES[space], figure), element("div", "objects", ...shown.map(objectBox), ...more));
  });
  const crowded = at(recording.isCrowded) === true && omission("further objects are left out. Only those nearest to the running frame are drawn.");
  fill("heap", [crowded, eden, element("div", "survivors", lower, upper), old], [".slot.now", ".object:has(.fate)", ".object:has(.now)"]);
  const figure = (/** @type {string} */ name, /** @type {number} */ pool) =>
    element("span", POOLS[pool], element("b", "", "■ "), `${name} ${bytes(used[pool])}`);
  byId("figures").replaceChildren(span("Heap over time, the JDK's objects included:", "wide"), ...["Eden", "Survivor", "Old"].map(figure));
}

/** Where each object is drawn now. */
export function objectPlaces() {
  return new Map([...byId("heap").querySelectorAll(".object")].map((box) => [box.id, box.getBoundingClientRect()]));
}

/**
 * Lets objects glide from where they were drawn before, with their arrows following.
 * @param {Map<string, DOMRect>} places
 */
export function glide(places) {
  const moves = [...objectPlaces()].flatMap(([id, to]) => {
    const from = places.get(id);
    const timing = { duration: 600, easing: "ease-in-out" };
    return from ? byId(id).animate({ translate: [`${from.x - to.x}px ${from.y - to.y}px`, "0 0"] }, timing) : [];
  });
  const follow = () => {
    drawArrows();
    if (moves.some((move) => move.playState === "running")) {
      requestAnimationFrame(follow);
    }
  };
  follow();
  // A page that is out of sight gets no animation frames.
  Promise.allSettled(moves.map((move) => move.finished)).then(drawArrows);
}

/** @param {Element | null} part */
function boundsInSight(part) {
  const [own, panel] = [part?.getBoundingClientRect(), part?.closest(".scroll")?.getBoundingClientRect()];
  return own && panel && own.top >= panel.top && own.top + 14 <= panel.bottom ? own : null;
}

export function drawArrows() {
  const arrows = [...document.querySelectorAll("main [data-to]")].flatMap((row) => {
    const number = row.getAttribute("data-to") ?? "";
    const from = boundsInSight(row.closest("#classes") ? row.lastElementChild : row);
    const to = boundsInSight(document.getElementById(`object${number}`));
    if (!from || !to) {
      return [];
    }
    // An arrow leaves and arrives on the sides that face each other, or else both on the left.
    const [out, into] = to.left >= from.right ? [1, 1] : to.right <= from.left ? [-1, -1] : [-1, 1];
    const [x, y] = [out > 0 ? from.right : from.left, from.top + from.height / 2];
    const [endX, endY] = [into > 0 ? to.left : to.right, to.top + 8];
    const bend = Math.min(70, 18 + Math.abs(endX - x) / 4);
    const head = `m${-6 * into} -3.5l${6 * into} 3.5l${-6 * into} 3.5`;
    const tail = `M${x + 3 * out} ${y}a1.5 1.5 0 1 0 ${-3 * out} 0a1.5 1.5 0 1 0 ${3 * out} 0`;
    const arrow = path("", `${tail}C${x + out * bend} ${y} ${endX - into * bend} ${endY} ${endX} ${endY}${head}`);
    arrow.dataset.object = number;
    return arrow;
  });
  update(byId("arrows"), arrows);
}

export function drawChart() {
  const total = (/** @type {number[]} */ used) => used.reduce((sum, part) => sum + part, 0);
  const highest = heap.reduce((most, [, [used]]) => Math.max(most, total(used)), 1);
  const areas = POOLS.map((name, pool) => {
    const level = (/** @type {number[]} */ used) => 100 - (92 * total(used)) / highest;
    const x = (/** @type {number} */ from) => Math.min(1000, (1000 * from) / Math.max(1, last));
    const top = heap.map(([from, [used]]) => `H${x(from)}V${level(used.slice(pool))}`);
    const bottom = heap.map(([from, [used]]) => `V${level(used.slice(pool + 1))}H${x(from)}`).toReversed();
    return path(name, `M0 100${top.join("")}H1000${bottom.join("")}Z`);
  });
  byId("chart").replaceChildren(...areas, path("cursor", ""));
}
