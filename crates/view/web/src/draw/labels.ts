// Finding room for text.

import type { Point } from "../model/recording";
import { type Area, textWidth } from "./pen";
import { clamp } from "./shapes";

/** Hands out room for labels, so that none is written over another. */
export class Room {
  private readonly taken: Area[] = [];

  /** Takes the room round a point, whether or not it is free. */
  reserve([x, y]: Point, width: number, height: number) {
    this.taken.push([x - width / 2, y - height / 2, x + width / 2, y + height / 2]);
  }

  /** How much of the room round a point is taken. */
  private overlap([x, y]: Point, width: number, height: number): number {
    let sum = 0;
    for (const box of this.taken) {
      const across = Math.min(box[2], x + width / 2) - Math.max(box[0], x - width / 2);
      const down = Math.min(box[3], y + height / 2) - Math.max(box[1], y - height / 2);
      if (across > 0 && down > 0) sum += across * down;
    }
    return sum;
  }

  claim(at: Point, width: number, height: number): boolean {
    const isFree = this.overlap(at, width, height) === 0;
    if (isFree) this.reserve(at, width, height);
    return isFree;
  }

  /** Takes the one of `places` that is most nearly free. */
  claimBest(places: Point[], width: number, height: number): Point | undefined {
    const overlaps = places.map((at) => this.overlap(at, width, height));
    const best = places.at(overlaps.indexOf(Math.min(...overlaps)));
    if (best) this.reserve(best, width, height);
    return best;
  }
}

export const bearing = (from: Point, to: Point) => Math.atan2(to[1] - from[1], to[0] - from[0]);

/** Directions that keep clear of the `taken` ones, the clearest first. */
export function clearings(taken: number[]): number[] {
  const closeness = (angle: number) =>
    Math.max(0, ...taken.map((other) => Math.cos(other - angle)));
  const eighths = [0, 4, 2, 6, 1, 3, 7, 5].map((eighth) => (eighth * Math.PI) / 4);
  return eighths.sort((a, b) => Math.round(100 * (closeness(a) - closeness(b))));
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
