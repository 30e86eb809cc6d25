// Finding room for text.

import type { Point } from "../model/recording";
import { textWidth } from "./pen";
import { clamp } from "./shapes";

/** Hands out room for labels, so that none is written over another. */
export class Room {
  private readonly taken: [left: number, top: number, right: number, bottom: number][] = [];

  claim([x, y]: Point, width: number, height: number): boolean {
    const [left, top, right, bottom] = [
      x - width / 2,
      y - height / 2,
      x + width / 2,
      y + height / 2,
    ];
    const isFree = this.taken.every(
      (box) => box[2] < left || box[0] > right || box[3] < top || box[1] > bottom,
    );
    if (isFree) this.taken.push([left, top, right, bottom]);
    return isFree;
  }
}

export const bearing = (from: Point, to: Point) => Math.atan2(to[1] - from[1], to[0] - from[0]);

/** Directions that keep clear of the `taken` ones, the clearest first. */
export function clearings(taken: number[]): number[] {
  const closeness = (angle: number) =>
    Math.max(0, ...taken.map((other) => Math.cos(other - angle)));
  const eighths = [0, 4, 2, 6, 1, 3, 7, 5].map((eighth) => (eighth * Math.PI) / 4);
  return eighths.sort((a, b) => Math.round(100 * (closeness(a) - closeness(b)))).slice(0, 5);
}

/** The middle of a text whose nearest edge is `gap` from a point, in this direction. */
export function beside(
  [x, y]: Point,
  angle: number,
  gap: number,
  text: string,
  size: number,
): Point {
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  const [halfWidth, halfHeight] = [textWidth(text, size) / 2, size / 2];
  return [
    x + cos * gap + clamp(2 * cos, -1, 1) * halfWidth,
    y + sin * gap + clamp(2 * sin, -1, 1) * halfHeight,
  ];
}
