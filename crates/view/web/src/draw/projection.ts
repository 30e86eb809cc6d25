// From a layout to the pixels of one view of it.

import type { Point } from "../model/recording";
import type { Layout } from "./layout";
import type { Camera } from "./scene";
import { clamp, distance } from "./shapes";

/** Below this radius a node has no room for text. */
export const LEGIBLE = 9;

export interface Projection {
  points: Point[];
  /** Of a node. */
  radius: number;
  /** The nodes in view. */
  shown: number[];
}

/** The last one of each layout, since a step seldom changes it. */
const kept = new WeakMap<Layout, { view: string; projection: Projection }>();

export const isInView = (point: Point, size: Point) =>
  point[0] > -30 && point[1] > -30 && point[0] < size[0] + 30 && point[1] < size[1] + 30;

/** Moves `camera` within bounds. While the view stays the same, so does the object returned. */
export function project(size: Point, camera: Camera, layout: Layout): Projection {
  camera.x = clamp(camera.x, 0, size[0] * (camera.zoom - 1));
  camera.y = clamp(camera.y, 0, size[1] * (camera.zoom - 1));
  const view = [...size, camera.zoom, camera.x, camera.y].join();
  const last = kept.get(layout);
  if (last?.view === view) return last.projection;
  const points = place(size, camera, layout);
  const shown = [...points.keys()].filter((node) => isInView(points[node], size));
  const share = camera.zoom * Math.sqrt((size[0] * size[1]) / points.length);
  const radius = clamp(
    Math.min(roomOf(points, layout), 0.2 * share),
    leastRadius(points.length),
    23,
  );
  const projection = { points, radius, shown };
  kept.set(layout, { view, projection });
  return projection;
}

/** The radius that leaves most links in sight or, where none is drawn, the nodes of a circle apart. */
function roomOf(points: Point[], { links }: Layout): number {
  const lengths = Float64Array.from(links, ({ a, b }) => distance(points[a], points[b])).sort();
  if (lengths.length > 0) return 0.27 * lengths[lengths.length >> 2];
  const gaps = points.slice(1).map((point, node) => distance(point, points[node]));
  return 0.46 * Math.min(...gaps);
}

const leastRadius = (nodes: number) =>
  nodes > 2000 ? 1 : nodes > 60 ? 3 : nodes > 24 ? 6 : LEGIBLE;

function place(
  [width, height]: Point,
  camera: Camera,
  { points, extent, stretch }: Layout,
): Point[] {
  const margin = points.length > 40 ? 20 : 52;
  const room = [Math.max(1, width - 3 * margin), Math.max(1, height - 2 * margin)];
  const scale = Math.min(room[0] / (extent[0] || 1e-9), room[1] / (extent[1] || 1e-9));
  const spanX = Math.min(room[0], extent[0] * scale * stretch) * camera.zoom;
  const spanY = Math.min(room[1], extent[1] * scale * stretch) * camera.zoom;
  return points.map(([x, y]) => [
    (width * camera.zoom) / 2 + (x - 0.5) * spanX - camera.x,
    (height * camera.zoom) / 2 + (y - 0.5) * spanY - camera.y,
  ]);
}
