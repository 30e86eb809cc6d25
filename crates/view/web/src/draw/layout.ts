// Where each node is drawn.

import type { Network, Point } from "../model/recording";
import { hops, stressLayout } from "./stress";

/** A complete network with more nodes than this would be a blot, so its idle links are left out. */
const LARGEST_MESH = 24;

export interface Link {
  a: number;
  b: number;
  weight?: number;
  /** Whether it leaves one side of a torus and comes back on the other. */
  wraps: boolean;
}

export interface Layout {
  /** Each coordinate lies between 0 and 1. */
  points: Point[];
  /** The picture's natural width and height. */
  extent: Point;
  /** How far it may be widened to fill the room. */
  stretch: number;
  /** Whether its nodes may be moved apart, since they form no regular shape. */
  isFree: boolean;
  /** Where the user has put nodes, as shares of the picture's sides. */
  dragged: Map<number, Point>;
  links: Link[];
  wraps(a: number, b: number): boolean;
}

export function layOut(network: Network): Layout {
  const { ids, shape, weights } = network;
  const [raw, stretch, isFree = false] = place(network);
  const low = (axis: number) =>
    raw.reduce((least, point) => Math.min(least, point[axis]), Infinity);
  const [left, top] = [low(0), low(1)];
  const span = (axis: number, from: number) =>
    raw.reduce((most, point) => Math.max(most, point[axis] - from), 0);
  const extent: Point = [span(0, left), span(1, top)];
  const share = (value: number, of: number) => (of > 1e-9 ? value / of : 0.5);
  const points = raw.map(
    ([x, y]): Point => [share(x - left, extent[0]), share(y - top, extent[1])],
  );
  const isTorus = typeof shape === "object" && "torus" in shape && !network.coordinates;
  const wraps = (a: number, b: number) =>
    isTorus && Math.hypot(raw[a][0] - raw[b][0], raw[a][1] - raw[b][1]) > 1.5;
  const others = (node: number) => [...ids.keys()].filter((other) => other !== node);
  const rows = network.neighbours ?? (ids.length > LARGEST_MESH ? [] : [...ids.keys()].map(others));
  const links = rows.flatMap((row, a) =>
    row.flatMap((b, port) =>
      a < b ? [{ a, b, weight: weights?.[a][port], wraps: wraps(a, b) }] : [],
    ),
  );
  return { points, extent, stretch, isFree, dragged: new Map(), links, wraps };
}

function place({
  ids,
  shape,
  neighbours,
  coordinates,
}: Network): [Point[], stretch: number, isFree?: boolean] {
  const nodes = [...ids.keys()];
  if (coordinates && isMap(coordinates)) return [onMap(coordinates, neighbours), 2, true];
  if (typeof shape === "object") {
    const { columns } = "grid" in shape ? shape.grid : shape.torus;
    return [nodes.map((node) => [node % columns, Math.floor(node / columns)]), 1.8];
  }
  if (nodes.length <= 2 || shape === "path") return [nodes.map((node) => [node, 0]), 1];
  if (!neighbours || shape === "complete") return [circle(nodes), 1.4];
  if (neighbours.every((row) => row.length === 2)) return [circle(walkRound(neighbours)), 1.25];
  if (shape === "star" && nodes.length > 3) {
    return [[[0, 0], ...circle(nodes.slice(0, -1))], 1.4];
  }
  const isTree = neighbours.reduce((ends, row) => ends + row.length, 0) === 2 * nodes.length - 2;
  if (isTree && nodes.length <= 200 && neighbours.some((row) => row.length > 2)) {
    return [hanging(neighbours), 3];
  }
  return [stressLayout(neighbours), 1.8, true];
}

/** Clockwise from the top, in this order. */
function circle(order: number[]): Point[] {
  const points: Point[] = [];
  order.forEach((node, rank) => {
    const angle = (2 * Math.PI * rank) / order.length;
    points[node] = [Math.sin(angle), -Math.cos(angle)];
  });
  return points;
}

function walkRound(neighbours: number[][]): number[] {
  const order = [0, neighbours[0][0]];
  while (order.length < neighbours.length) {
    const [before, at] = order.slice(-2);
    order.push(neighbours[at][Number(neighbours[at][0] === before)]);
  }
  return order;
}

/** A tree hanging from its centre, with each node above the middle of its children. */
function hanging(neighbours: number[][]): Point[] {
  const reach = neighbours.map((_, node) => Math.max(...hops(neighbours, node)));
  const points: Point[] = [];
  let leaves = 0;
  const hang = (node: number, parent: number, depth: number): number => {
    const below = neighbours[node].filter((next) => next !== parent);
    const xs = below.map((child) => hang(child, node, depth + 1));
    points[node] = [xs.length ? (xs[0] + xs[xs.length - 1]) / 2 : leaves++, depth * 1.2];
    return points[node][0];
  };
  hang(reach.indexOf(Math.min(...reach)), -1, 0);
  return points;
}

function isMap(coordinates: (Point | null)[]): boolean {
  return 2 * new Set(coordinates.filter(Boolean).map(String)).size > coordinates.length;
}

/** North up. A node without coordinates goes among its neighbours, and none hides another. */
function onMap(coordinates: (Point | null)[], neighbours: number[][] | null): Point[] {
  const known = coordinates.filter((point) => point !== null);
  const mean = (points: Point[]): Point => [
    points.reduce((sum, [x]) => sum + x, 0) / points.length,
    points.reduce((sum, [, y]) => sum + y, 0) / points.length,
  ];
  const centre = mean(known);
  const points = coordinates.map((point) => point ?? centre);
  for (let round = 0; round < 40 && neighbours; round++) {
    coordinates.forEach((point, node) => {
      if (!point) points[node] = mean(neighbours[node].map((next) => points[next]));
    });
  }
  const radius = known.reduce(
    (most, [x, y]) => Math.max(most, Math.hypot(x - centre[0], y - centre[1])),
    0,
  );
  const nudge = (0.4 * radius) / Math.sqrt(points.length);
  const crowds = new Map<string, number>();
  return points.map(([x, y]) => {
    const spot = `${x.toPrecision(6)} ${y.toPrecision(6)}`;
    const rank = crowds.get(spot) ?? 0;
    crowds.set(spot, rank + 1);
    const away = nudge * Math.sqrt(rank);
    return [x + away * Math.cos(2.4 * rank), -y + away * Math.sin(2.4 * rank)];
  });
}
