// The recording that `src/trace/replay` writes, and the step of it that the page shows.

/**
 * A value is its text, or its text and the number of its object. 0 is an unset slot, and 1 the
 * second slot of a long or double.
 * @typedef {string | [text: string, object: number] | 0 | 1} Value
 * @typedef {[name: string, value: Value][]} Fields
 */

/**
 * A step without a kind is a bytecode that is about to run. "gc" is just before a collection and
 * "exit" is the end of the recording; those two only repeat the place of the step before.
 * @typedef {"throw" | "unwind" | "gc" | "exit"} Kind
 * @typedef {[call: number, pc: number, stack: Value[], kind?: Kind, exception?: Value]} Step
 * @typedef {[title: string, pc: number | null]} Untraced A native frame has no pc.
 * @typedef {{thread: number, method: number, callerStep: number | null, between: Untraced[],
 *   moreBetween: boolean, interrupts: boolean, locals: Timeline<Value>[]}} Call
 *   A call `interrupts` if the VM made it, to initialise or load a class for the caller's instruction.
 * @typedef {{pc: number, mnemonic: string, operands: string, line: number | null, constant: number | null,
 *   arguments: number | null, pushes: number, stores: number | null}} Op
 * @typedef {{title: string, class: number, file: string, source: number | null, code: Op[],
 *   names: [startPc: number, endPc: number, name: string][][]}} Method Its names are by slot.
 * @typedef {{name: string, from: number, pool: [index: number, kind: string, text: string][],
 *   resolved: Record<number, [from: number, target: string]>, statics: Timeline<Fields>}} Class
 */

/**
 * An object's slots are up to date while it is "drawn". A "held" one is alive, but what holds it is
 * not drawn. Of a "hidden" one, the recorder has not found out whether it is alive.
 * @typedef {"drawn" | "hidden" | "held" | "unreached"} Standing
 * @typedef {[space: number, address: number, age: number]} Place
 * @typedef {{title: string, size: number, omitted: number, places: Timeline<Place | null>,
 *   standings: Timeline<Standing>, slots: Timeline<Fields>}} HeapObject
 * @typedef {{threads: string[], rows: [variable: string, latest: string, older: string[][]][],
 *   omissions: string[]}} WorkingMemory
 * @typedef {{steps: Step[], calls: Call[], methods: Method[], classes: Class[], sources: string[][],
 *   threads: {name: string, tlab: Timeline<[used: number, size: number]>, state: Timeline<string>}[],
 *   objects: Record<number, HeapObject>, isCrowded: Timeline<boolean>,
 *   events: [before: number, kind: string, text: string, thread: number | null][],
 *   output: [before: number, stream: "out" | "err" | "cut", text: string][],
 *   memory: Timeline<WorkingMemory>, heap: Timeline<[used: number[], size: number[]]>}} Recording
 */

/**
 * Values with the steps from which they hold.
 * @template T
 * @typedef {[from: number, value: T][]} Timeline
 */

/** @type {Recording} */
export const recording = JSON.parse(document.getElementById("recording")?.textContent ?? "");
export const { steps, calls, methods, classes, sources, threads, objects, events, heap } = recording;
export const last = steps.length - 1;
/** The event that ends the recording before the program. */
export const cut = events.find(([, kind]) => kind === "limit");

/** Each thread's own steps. @type {number[][]} */
export const stepsByThread = threads.map(() => []);
/** For each step, the one before it in the same call. @type {(number | undefined)[]} */
export const earlierInCall = [];

/** @type {number[]} */
const latestInCall = [];
steps.forEach(([call, , , kind], step) => {
  if (kind !== "gc" && kind !== "exit") {
    stepsByThread[calls[call].thread].push(step);
    earlierInCall[step] = latestInCall[call];
    latestInCall[call] = step;
  }
});

export let now = 0;

/** @param {number} step */
export function setNow(step) {
  now = Math.max(0, Math.min(last, Math.round(step)));
}

/**
 * The index of the last item whose key is at most `limit`, or -1.
 * @template T
 * @param {T[]} items
 * @param {number} limit
 * @param {(item: T) => number} key
 */
export function lastUpTo(items, limit, key) {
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
export const at = (timeline, step = now) => timeline[lastUpTo(timeline, step, (entry) => entry[0])]?.[1];

/** @param {number} step */
export function frameAt(step) {
  const [number, pc, stack, kind, exception] = steps[step];
  const call = calls[number];
  const locals = call.locals.map((timeline) => at(timeline, step) ?? 0);
  const method = methods[call.method];
  const index = lastUpTo(method.code, pc, (op) => op.pc);
  return { step, call, pc, stack, kind, exception, locals, method, index, op: method.code[index] };
}

/** @typedef {ReturnType<typeof frameAt>} Frame */
