// A layout for any network: distances on the page imitate distances in hops.
//
// Stochastic descent on the stress (Zheng, Pawar and Goodman, 2018), with each node tied to its
// neighbours and to some pivots, so that the work grows linearly.

import type { Point } from "../model/recording";

const ROUNDS = 30;
const TIES = 120_000;

export function hops(neighbours: number[][], source: number): number[] {
  const distances = neighbours.map(() => -1);
  distances[source] = 0;
  const queue = [source];
  for (const node of queue) {
    for (const next of neighbours[node]) {
      if (distances[next] >= 0) continue;
      distances[next] = distances[node] + 1;
      queue.push(next);
    }
  }
  return distances;
}

export function stressLayout(neighbours: number[][]): Point[] {
  // Seeded, so that a network looks the same each time.
  let seed = 1;
  const random = () => {
    seed = (seed * 48271) % 2147483647;
    return seed / 2147483647;
  };
  const size = neighbours.length;
  const ties = neighbours.flatMap((row, a) => row.filter((b) => a < b).map((b) => [a, b, 1]));
  const nearest = neighbours.map(() => Infinity);
  let [pivot, longest] = [0, 1];
  const pivots = Math.min(size, Math.max(8, TIES / size));
  for (let left = pivots; left > 0; left--) {
    hops(neighbours, pivot).forEach((distance, node) => {
      if (distance > 1) ties.push([node, pivot, distance]);
      nearest[node] = Math.min(nearest[node], distance);
      longest = Math.max(longest, distance);
    });
    pivot = nearest.reduce((best, distance, node) => (distance > nearest[best] ? node : best), 0);
  }
  for (let index = ties.length - 1; index > 0; index--) {
    const other = Math.floor(random() * (index + 1));
    [ties[index], ties[other]] = [ties[other], ties[index]];
  }
  const points = neighbours.map((): Point => [random(), random()]);
  for (let round = 0; round < ROUNDS; round++) {
    const rate = longest ** 2 * (0.05 / longest ** 2) ** (round / (ROUNDS - 1));
    for (const tie of ties) {
      const a = points[tie[0]];
      const b = points[tie[1]];
      const dx = a[0] - b[0];
      const dy = a[1] - b[1];
      const length = Math.sqrt(dx * dx + dy * dy) || 1;
      // Where pivots are few, each pulls for all the nodes that it stands for, and is not pulled back.
      const isOneWay = tie[2] > 1 && pivots < size;
      const weight = (isOneWay ? size / pivots : 1) / tie[2] ** 2;
      const pull = (Math.min(1, rate * weight) * (length - tie[2])) / (2 * length);
      a[0] -= pull * dx;
      a[1] -= pull * dy;
      if (isOneWay) continue;
      b[0] += pull * dx;
      b[1] += pull * dy;
    }
  }
  return lyingFlat(points);
}

/** `points` turned so that their longest extent is horizontal, like a screen's. */
function lyingFlat(points: Point[]): Point[] {
  const mean = (of: (point: Point) => number) =>
    points.reduce((sum, point) => sum + of(point), 0) / points.length;
  const [cx, cy] = [mean(([x]) => x), mean(([, y]) => y)];
  const skew = mean(([x, y]) => 2 * (x - cx) * (y - cy));
  const angle =
    Math.atan2(
      skew,
      mean(([x, y]) => (x - cx) ** 2 - (y - cy) ** 2),
    ) / 2;
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  return points.map(([x, y]) => [x * cos + y * sin, y * cos - x * sin]);
}
