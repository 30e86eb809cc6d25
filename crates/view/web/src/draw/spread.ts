// Moving apart nodes that a map or a free layout has put too near each other.

import type { Point } from "../model/recording";
import type { Link } from "./layout";
import { along, clamp, distance, nearestOn } from "./shapes";

const ROUNDS = 60;

/** Moves `points`, within `margin` of the edges, until they are `apart` and clear of others' links. */
export function spread(points: Point[], links: Link[], apart: number, size: Point, margin: Point) {
  const push = (node: number, from: Point, by: number) => {
    const [x, y] = along(points[node], from, -by);
    points[node] = [
      clamp(x, margin[0], size[0] - margin[0]),
      clamp(y, margin[1], size[1] - margin[1]),
    ];
  };
  // In a dense network no node can be clear of every link.
  const obstacles = links.length <= 2 * points.length ? links : [];
  for (let round = 0; round < ROUNDS; round++) {
    for (let node = 0; node < points.length; node++) {
      for (const { a, b } of obstacles) {
        if (a === node || b === node) continue;
        const nearest = nearestOn(points[a], points[b], points[node]);
        const lack = apart / 2 - distance(nearest, points[node]);
        if (lack > 0) push(node, nearest, lack / 4);
      }
      for (let other = 0; other < node; other++) {
        const [here, there] = [points[node], points[other]];
        const lack = apart - distance(here, there);
        if (lack <= 0) continue;
        push(node, there, lack / 2);
        push(other, here, lack / 2);
      }
    }
  }
}
