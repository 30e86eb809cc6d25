// Geometry and the marks that both pictures use.

import type { Point } from "../model/recording";
import type { Pen, Style } from "./pen";
import { BLACK, GOLD, type Theme } from "./theme";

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

/** The point between `from` and `to` that is nearest to a third. */
export function nearestOn(from: Point, to: Point, [x, y]: Point): Point {
  const length = distance(from, to) || 1;
  const ahead = ((x - from[0]) * (to[0] - from[0]) + (y - from[1]) * (to[1] - from[1])) / length;
  return along(from, to, clamp(ahead, 0, length));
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

/** The shapes of messages, which point right. Five shapes in seven colours tell 35 kinds apart. */
// biome-ignore format: one outline a line
export const HEADS: Point[][] = [
  [[1.2, 0], [-1, 0.85], [-0.45, 0], [-1, -0.85]],
  [[1.2, 0], [0.3, 0.7], [-0.9, 0.7], [-0.9, -0.7], [0.3, -0.7]],
  [[1.2, 0], [0.1, 0.85], [0.1, 0.15], [-1, 0.85], [-1, -0.85], [0.1, -0.15], [0.1, -0.85]],
  [[1.2, 0], [0, 0.75], [-0.6, 0.7], [-1, 0.25], [-1, -0.25], [-0.6, -0.7], [0, -0.75]],
  [[1.2, 0], [0.1, 0.95], [0.1, 0.35], [-1.1, 0.35], [-1.1, -0.35], [0.1, -0.35], [0.1, -0.95]],
];

/** How a kind of message is drawn. */
export interface Look {
  colour: string;
  /** One of `HEADS`; none for a token. */
  head?: number;
}

/** A message, centred on `at`. */
export function messageMark(
  pen: Pen,
  at: Point,
  towards: Point,
  size: number,
  { colour, head }: Look,
  style?: Style,
) {
  if (head === undefined) return token(pen, at, Math.max(8, size * 1.3), style?.opacity);
  const corners = HEADS[head % HEADS.length].map(([x, y]) =>
    along(at, towards, x * size, y * size),
  );
  pen.polygon(corners, { ...style, fill: colour });
}

export function cross(pen: Pen, [x, y]: Point, size: number, style: Style) {
  pen.line([x - size, y - size], [x + size, y + size], style);
  pen.line([x - size, y + size], [x + size, y - size], style);
}

export function triangle(pen: Pen, [x, y]: Point, size: number, style: Style) {
  // biome-ignore format: one outline a line
  pen.polygon([[x, y - size], [x + size, y + 0.8 * size], [x - size, y + 0.8 * size]], style);
}

/** The mark of a suspicion. */
export function query(pen: Pen, at: Point, size: number, theme: Theme, opacity?: number) {
  pen.circle(at, size, { fill: theme.future, opacity });
  pen.text(at, "?", { fill: theme.paper, size: size * 1.7, bold: true, opacity });
}

/** The mark of a link that loses every message. */
export function severed(pen: Pen, from: Point, to: Point, theme: Theme) {
  pen.line(from, to, { stroke: theme.paper, width: 4 });
  pen.line(from, to, { stroke: theme.danger, width: 2.5, dashed: true });
}

function emblem(pen: Pen, [x, y]: Point, size: number, outline: Point[], opacity?: number) {
  const points = outline.map(([dx, dy]): Point => [x + dx * size, y + dy * size]);
  pen.polygon(points, { fill: GOLD, stroke: BLACK, width: 1.25, opacity });
}

// biome-ignore format: one outline a line
export const OUTLINES: Record<"crown" | "token", Point[]> = {
  crown: [[-0.8, 0.6], [-1, -0.5], [-0.45, 0], [0, -0.75], [0.45, 0], [1, -0.5], [0.8, 0.6]],
  token: [[0, -1], [0.85, 0], [0, 1], [-0.85, 0]],
};

export const crown = (pen: Pen, at: Point, size: number, opacity?: number) =>
  emblem(pen, at, size, OUTLINES.crown, opacity);

export const token = (pen: Pen, at: Point, size: number, opacity?: number) =>
  emblem(pen, at, size, OUTLINES.token, opacity);
