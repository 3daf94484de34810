// The threads with their frames, and their working memories.

import { byId, bytes, counted, element, fill, heading, omission, slot, span, textOf } from "./parts.js";
import { at, calls, classes, cut, earlierInCall, frameAt, lastUpTo, now, recording, steps, stepsByThread, threads } from "./recording.js";
/** @import { Frame, Untraced } from "./recording.js" */

const MOST_FRAMES = 24;
const MOST_THREADS = 12;

/** @param {Untraced} frame */
function untracedFrame([title, pc]) {
  const place = pc === null ? "native, pc undefined" : `pc ${pc}`;
  return element("div", pc === null ? "frame untraced native" : "frame untraced", heading(title, place));
}

/**
 * The untraced frames between a frame and its traced caller.
 * @param {Frame} frame
 */
function framesBetween({ call: { between, moreBetween } }) {
  const shown = between.filter(([, pc], index) => pc === null || index < 2 || index === between.length - 1);
  const rows = shown.map(untracedFrame);
  if (shown.length < between.length) {
    rows.splice(-1, 0, omission(counted(between.length - shown.length, "more untraced frame")));
  }
  return moreBetween ? [...rows, omission("more untraced frames")] : rows;
}

/**
 * What the frame's last instruction wrote: how many slots on top of the operand stack, and which local.
 * Comparing values would miss a write of the value that was there already.
 * @param {Frame} frame
 */
function writesBefore({ step, kind }) {
  const earlier = earlierInCall[step];
  if (step !== now || kind || earlier === undefined) {
    return { pushes: 0, stores: null };
  }
  return wasCaught(step) ? { pushes: 1, stores: null } : frameAt(earlier).op;
}

/**
 * Whether the thread's step before this one was an exception's.
 * @param {number} step
 */
function wasCaught(step) {
  const own = stepsByThread[calls[steps[step][0]].thread];
  return steps[own[lastUpTo(own, step - 1, (other) => other)]][3] !== undefined;
}

/** @param {Frame} frame */
function returnAddress({ call: { between, callerStep, interrupts } }) {
  if (between.length > 0) {
    return between[0][0];
  }
  if (callerStep === null) {
    return "the VM";
  }
  const { method, index } = frameAt(callerStep);
  return `${method.title}, pc ${method.code[interrupts ? index : index + 1].pc}`;
}

/**
 * @param {Frame} frame
 * @param {boolean} hasPassedArguments If so, they have become the callee's locals.
 */
function tracedFrame(frame, hasPassedArguments) {
  const { method, pc, stack, locals, op } = frame;
  const operands = stack.slice(0, stack.length - (hasPassedArguments ? (op.arguments ?? 0) : 0));
  const { pushes, stores } = writesBefore(frame);
  const local = (/** @type {number} */ index) => {
    const name = method.names[index].find(([start, end]) => start <= pc && pc < end)?.[2] ?? "";
    const isStored = index === stores || (locals[index] === 1 && index - 1 === stores);
    return slot([span(index, "faint"), span(name)], locals[index], isStored);
  };
  const isEnding = frame.step === now && frame.kind === "unwind";
  return element(
    "div",
    `frame${frame.step === now ? " running" : ""}${isEnding ? " ending" : ""}`,
    heading(method.title, isEnding ? `no handler at pc ${pc}` : `pc ${pc}`),
    element("p", "", locals.length > 0 ? "locals" : "no locals"),
    ...locals.map((_, index) => local(index)),
    element("p", "", operands.length > 0 ? "operand stack, top first" : "operand stack: empty"),
    ...operands.map((value, index) => slot([span(index, "faint")], value, index >= operands.length - pushes)).toReversed(),
    element("p", "", `constant pool: ${classes[method.class].name}`),
    element("p", "", `returns to ${returnAddress(frame)}`),
  );
}

/**
 * The frame that a call is about to push for a native method, or in which the thread has gone on untraced.
 * @param {Frame} frame
 */
function calleeFrame({ step, kind, method, op }) {
  const isNative = classes[method.class].resolved[op.constant ?? 0]?.[1].startsWith("native");
  if (op.arguments === null || kind || (step === now && !isNative)) {
    return false;
  }
  return isNative ? untracedFrame([op.operands, null]) : element("div", "frame untraced", heading(op.operands, "called"));
}

/**
 * The thread's innermost frame. One that has returned or been unwound is gone by the next step.
 * @param {number} step The thread's latest.
 */
function topFrame(step) {
  const frame = frameAt(step);
  const isOver = frame.kind === "unwind" || (!frame.kind && frame.op.mnemonic.endsWith("return"));
  if (step === now || !isOver) {
    return { frame, hasPassedArguments: false };
  }
  const { callerStep, interrupts } = frame.call;
  return { frame: callerStep === null ? null : frameAt(callerStep), hasPassedArguments: !interrupts };
}

/**
 * @param {number} number
 * @param {Frame | null} top
 */
function stateOf(number, top) {
  const state = at(threads[number].state) ?? "";
  if (!top) {
    const hasExited = steps[now][3] === "exit" && !cut;
    return state.startsWith("ended") ? state : hasExited ? "ended" : "outside the traced code";
  }
  if (top.step === now) {
    return `running, pc ${top.pc}`;
  }
  const isEntering = state === "blocked" && top.op.mnemonic === "monitorenter";
  return `${isEntering ? `blocked on ${textOf(top.stack.at(-1) ?? 0)}` : state}, pc ${top.pc}`;
}

/** @param {number} number */
function latestStep(number) {
  const own = stepsByThread[number];
  return own[lastUpTo(own, now, (step) => step)] ?? -1;
}

/** @param {number} number */
function threadBox(number) {
  let { frame, hasPassedArguments } = topFrame(latestStep(number));
  const box = element("div", "thread", heading(threads[number].name, stateOf(number, frame)));
  if (!frame) {
    return box;
  }
  const [used, size] = at(threads[number].tlab) ?? [0, 0];
  const meter = Object.assign(document.createElement("meter"), { max: size || 1, value: used });
  box.append(element("div", "tlab", "TLAB", meter, size > 0 ? `${bytes(used)} of ${bytes(size)}` : "none"));
  box.append(frame.exception ? element("div", "thrown", slot([span("throwing")], frame.exception, false)) : calleeFrame(frame) || "");
  for (let depth = 0; frame && depth < MOST_FRAMES; depth++) {
    box.append(tracedFrame(frame, hasPassedArguments), ...framesBetween(frame));
    /** @type {Frame["call"]} */
    const call = frame.call;
    hasPassedArguments = !call.interrupts;
    frame = call.callerStep === null ? null : frameAt(call.callerStep);
  }
  let deeper = 0;
  for (let step = frame?.step ?? null; step !== null; step = calls[steps[step][0]].callerStep) {
    deeper++;
  }
  box.append(deeper > 0 ? omission(counted(deeper, "more traced frame")) : "");
  return box;
}

export function drawThreads() {
  const latest = threads.map((_, number) => latestStep(number));
  const started = [...threads.keys()].filter((number) => latest[number] >= 0).toSorted((a, b) => latest[b] - latest[a]);
  const rest = started.length - MOST_THREADS;
  const boxes = started.slice(0, MOST_THREADS).map(threadBox);
  fill("threads", [...boxes, rest > 0 && omission(counted(rest, "more thread"))], [".now", ".thrown", ".thread h3"]);
}

/** Each shared variable's latest value, beside the values that each thread may still read. */
export function drawWorkingMemory() {
  const [table, before] = [at(recording.memory), at(recording.memory, now - 1)];
  if (!table || table.rows.length === 0) {
    fill("memory", [element("p", "faint", "No shared variable has been written since the first thread started.")]);
    return;
  }
  const rows = table.rows.map(([variable, latest, older]) => {
    const earlier = before?.rows.find(([other]) => other === variable);
    const cells = older.map((values, column) => {
      const formerly = earlier?.[2][before?.threads.indexOf(table.threads[column]) ?? -1];
      const isChanged = earlier?.[1] !== latest || (formerly !== undefined && formerly.join() !== values.join());
      return element("td", isChanged ? "now" : "", latest, ...values.map((value) => span(` or ${value}`, "alarm")));
    });
    return element("tr", "", element("th", "", variable), element("td", earlier?.[1] === latest ? "latest" : "latest now", latest), ...cells);
  });
  const titles = ["", "main memory", ...table.threads.map((name) => `${name} may read`)];
  const head = element("tr", "", ...titles.map((title) => element("th", "faint", title)));
  fill("memory", [element("table", "", head, ...rows), ...table.omissions.map(omission)]);
}

byId("memory-panel").hidden = recording.memory.every(([, table]) => table.rows.length === 0);
