// Geometry and the marks that both pictures use.

import type { Point } from "../model/recording";
import type { Pen, Style } from "./pen";
import { BLACK, GOLD } from "./theme";

export const clamp = (value: number, low: number, high: number) =>
  Math.max(low, Math.min(high, value));

export const distance = (a: Point, b: Point) => Math.sqrt((b[0] - a[0]) ** 2 + (b[1] - a[1]) ** 2);

/** The point so far from `from` towards `to`, and so far to the right of that line. */
export function along(from: Point, to: Point, ahead: number, aside = 0): Point {
  const length = distance(from, to) || 1;
  const dx = (to[0] - from[0]) / length;
  const dy = (to[1] - from[1]) / length;
  return [from[0] + dx * ahead - dy * aside, from[1] + dy * ahead + dx * aside];
}

/** An arrow that stops `short` of `to`. */
export function arrow(pen: Pen, from: Point, to: Point, short: number, head: number, style: Style) {
  pen.line(from, along(to, from, short + head), style);
  const corners = [
    along(to, from, short),
    along(to, from, short + head, head * 0.45),
    along(to, from, short + head, -head * 0.45),
  ];
  pen.polygon(corners, { fill: style.stroke, opacity: style.opacity });
}

/** An arrowhead on its own, centred on `at`. */
export function dart(pen: Pen, at: Point, towards: Point, size: number, style: Style) {
  const corner = (ahead: number, aside = 0) => along(at, towards, ahead * size, aside * size);
  pen.polygon([corner(1.2), corner(-1, 0.85), corner(-0.45), corner(-1, -0.85)], style);
}

export function cross(pen: Pen, [x, y]: Point, size: number, style: Style) {
  pen.line([x - size, y - size], [x + size, y + size], style);
  pen.line([x - size, y + size], [x + size, y - size], style);
}

function emblem(pen: Pen, [x, y]: Point, size: number, outline: Point[], opacity?: number) {
  const points = outline.map(([dx, dy]): Point => [x + dx * size, y + dy * size]);
  pen.polygon(points, { fill: GOLD, stroke: BLACK, width: 1.25, opacity });
}

// biome-ignore format: one outline a line
const OUTLINES: Record<"crown" | "token", Point[]> = {
  crown: [[-0.8, 0.6], [-1, -0.5], [-0.45, 0], [0, -0.75], [0.45, 0], [1, -0.5], [0.8, 0.6]],
  token: [[0, -1], [0.85, 0], [0, 1], [-0.85, 0]],
};

export const crown = (pen: Pen, at: Point, size: number, opacity?: number) =>
  emblem(pen, at, size, OUTLINES.crown, opacity);

export const token = (pen: Pen, at: Point, size: number) => emblem(pen, at, size, OUTLINES.token);
