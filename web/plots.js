// Plots in SVG. Across, they are laid out in percent, so they fit any width and their text keeps its size.

import { h, svg } from "./dom.js";
import { counted, number } from "./format.js";

const HEIGHT = 136;
/** For values that are all the same. */
const FLAT_HEIGHT = 48;
const TOP = 12;
const BOTTOM = 22;

/** 1, 2 or 5 times a power of ten, and at least `rough`. @param {number} rough */
function roundStep(rough) {
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * ([1, 2, 5].find((times) => times * power >= rough) ?? 10);
}

/** Round values that enclose all the given ones. @param {number[]} values @param {number} parts */
function ticksOf(values, parts) {
  const low = Math.min(...values),
    high = Math.max(...values);
  const rough = (high - low || Math.abs(high) / 4 || 1) / parts;
  const step = roundStep(values.every(Number.isInteger) ? Math.max(1, rough) : rough);
  const first = Math.floor(low / step),
    last = Math.max(Math.ceil(high / step), first + 1);
  return Array.from({ length: last - first + 1 }, (_, i) =>
    Number(((first + i) * step).toPrecision(12)),
  );
}

/** @param {number[]} values */
function verticalAxis(values) {
  const isFlat = values.every((value) => value === values[0]);
  const ticks = isFlat ? [values[0]] : ticksOf(values, 3);
  const height = isFlat ? FLAT_HEIGHT : HEIGHT;
  const range = ticks[ticks.length - 1] - ticks[0] || 1;
  /** @param {number} value */
  const y = (value) => height - BOTTOM - ((value - ticks[0]) / range) * (height - BOTTOM - TOP);
  const grid = ticks.map((tick) => [
    svg("line", { class: tick ? "grid" : "zero", x1: 0, x2: "100%", y1: y(tick), y2: y(tick) }),
    svg("text", { x: -8, y: y(tick) + 4, "text-anchor": "end" }, number(tick)),
  ]);
  /** @param {string} title @param {Child[]} content */
  const frame = (title, ...content) =>
    h(
      "figure",
      { class: "plot" },
      h("figcaption", {}, title),
      svg("svg", { height, role: "group", "aria-label": title }, grid, content),
    );
  return { y, frame };
}

/** @param {string} x @param {string} text */
const below = (x, text) => svg("text", { x, y: "100%", dy: -2, "text-anchor": "middle" }, text);

/**
 * @typedef {object} Point
 * @property {number} place its index in `places`
 * @property {number} value
 * @property {string} series only points of one series are joined
 * @property {string | null} effect
 * @property {string} title
 * @property {string} key
 * @property {boolean} chosen
 * @property {() => void} choose
 */

/** @param {Point} point @param {string} x @param {number} y */
function marker(point, x, y) {
  const shape = { worse: "M-6-4.5H6L0 6Z", better: "M-6 4.5H6L0-6Z" }[point.effect ?? ""];
  /** @param {Event} event */
  const onkeydown = (event) => {
    if (!(event instanceof KeyboardEvent) || (event.key !== "Enter" && event.key !== " ")) return;
    event.preventDefault();
    point.choose();
  };
  return svg(
    "svg",
    { x, y },
    svg(
      "g",
      {
        class: `point ${shape ? point.effect : ""}`,
        role: "button",
        tabindex: 0,
        "data-key": point.key,
        "aria-label": point.title,
        "aria-pressed": String(point.chosen),
        onclick: point.choose,
        onkeydown,
      },
      svg("title", {}, point.title),
      svg("circle", { class: "halo", r: 11 }),
      shape ? svg("path", { d: shape }) : svg("circle", { r: 4 }),
    ),
  );
}

/** @param {string} title @param {Point[]} points @param {string[]} places the labels across */
export function pointPlot(title, points, places, fromZero = true) {
  const { y, frame } = verticalAxis([
    ...points.map((point) => point.value),
    ...(fromZero ? [0] : []),
  ]);
  /** @param {number} place */
  const x = (place) => `${((place + 0.5) / places.length) * 100}%`;
  /** @type {Map<string, Point>} */
  const latest = new Map();
  const lines = points.map((to) => {
    const from = latest.get(to.series);
    latest.set(to.series, to);
    return (
      from &&
      svg("line", {
        class: "trend",
        x1: x(from.place),
        y1: y(from.value),
        x2: x(to.place),
        y2: y(to.value),
      })
    );
  });
  const every = Math.ceil(places.length / 10);
  return frame(
    title,
    lines,
    places.map((text, place) => place % every === 0 && below(x(place), text)),
    points.map((point) => marker(point, x(point.place), y(point.value))),
  );
}

/** @param {string} title @param {Point[]} points their `place` is a number on the axis across */
export function scatterPlot(title, points) {
  const { y, frame } = verticalAxis(points.map((point) => point.value));
  const ticks = ticksOf(
    points.map((point) => point.place),
    5,
  );
  /** @param {number} place */
  const x = (place) => `${((place - ticks[0]) / (ticks[ticks.length - 1] - ticks[0])) * 100}%`;
  return frame(
    title,
    ticks.map((tick) => below(x(tick), number(tick))),
    points.map((point) => marker(point, x(point.place), y(point.value))),
  );
}

/** Zero is always an edge, so no bar mixes violated and met. @param {string} title @param {number[]} slacks */
export function slackHistogram(title, slacks) {
  const edges = ticksOf(slacks, 24),
    last = edges.length - 1;
  if (edges[last] === 0 && slacks.includes(0)) edges.push(-edges[last - 1]);
  const counts = edges.slice(1).map(() => 0);
  for (const slack of slacks) {
    const above = edges.findIndex((edge) => edge > slack);
    counts[above < 0 ? counts.length - 1 : Math.max(0, above - 1)]++;
  }
  const { y, frame } = verticalAxis([0, ...counts]),
    width = 100 / counts.length;
  const every = Math.ceil(counts.length / 5);
  return frame(
    title,
    counts.map(
      (count, i) =>
        count > 0 &&
        svg(
          "rect",
          {
            class: edges[i] < 0 ? "bar violated" : "bar",
            x: `${i * width}%`,
            width: `${width}%`,
            y: y(count),
            height: y(0) - y(count),
          },
          svg(
            "title",
            {},
            `${counted(count, "path")} from ${number(edges[i])} to ${number(edges[i + 1])} ns`,
          ),
        ),
    ),
    edges.map((edge, i) => i % every === 0 && below(`${i * width}%`, number(edge))),
  );
}

/** A strip of spans, each from and to a share of the whole. @param {{from: number, to: number, kind: string, title: string}[]} spans */
export function strip(spans) {
  return svg(
    "svg",
    { class: "strip", height: 10, role: "img", "aria-label": spans.map((s) => s.title).join("; ") },
    svg("rect", { class: "track", width: "100%", height: 10, rx: 2 }),
    spans.map(({ from, to, kind, title }) =>
      svg(
        "rect",
        {
          class: kind,
          x: `${Math.min(from, 0.993) * 100}%`,
          width: `${Math.max(to - from, 0.007) * 100}%`,
          height: 10,
          rx: 2,
        },
        svg("title", {}, title),
      ),
    ),
  );
}
