// From a layout to the pixels of one view of it.

import type { Point } from "../model/recording";
import type { Layout } from "./layout";
import type { Camera, Spot } from "./scene";
import { along, clamp, distance } from "./shapes";
import { spread } from "./spread";

/** Below this radius a node has no room for text. */
export const LEGIBLE = 9;
/** More nodes than this have no captions to make room for. */
export const MOST_CAPTIONED = 150;

export interface Projection {
  points: Point[];
  /** Of a node. */
  radius: number;
  /** No link reaches further from its node. */
  longest: number;
  /** The nodes in view, and where they can be clicked. */
  shown: number[];
  spots: Spot[];
  /** Where the link from `a` to `b` heads: to `b`, or off the edge of a torus. */
  heading(a: number, b: number): Point;
}

/** The last ones of each layout, since a step seldom changes them. */
const projections = new WeakMap<Layout, { view: string; projection: Projection }>();
const fittings = new WeakMap<Layout, { size: string; points: Point[] }>();

export const isInView = (point: Point, size: Point) =>
  point[0] > -30 && point[1] > -30 && point[0] < size[0] + 30 && point[1] < size[1] + 30;

/** Moves `camera` within bounds. While the view stays the same, so does the object returned. */
export function project(size: Point, camera: Camera, layout: Layout): Projection {
  const { zoom } = camera;
  camera.x = clamp(camera.x, 0, size[0] * (zoom - 1));
  camera.y = clamp(camera.y, 0, size[1] * (zoom - 1));
  const view = [...size, zoom, camera.x, camera.y].join();
  const last = projections.get(layout);
  if (last?.view === view) return last.projection;
  const fitted = fit(size, layout);
  const points = fitted.map((own, node): Point => {
    const share = layout.dragged.get(node);
    const [x, y] = share ? [share[0] * size[0], share[1] * size[1]] : own;
    return [x * zoom - camera.x, y * zoom - camera.y];
  });
  const shown = [...points.keys()].filter((node) => isInView(points[node], size));
  const room = zoom * Math.min(roomOf(fitted, layout), 0.2 * spacing(size, layout));
  const radius = clamp(room, leastRadius(points.length), clamp(size[1] / 20, 23, 36));
  const projection: Projection = {
    points,
    radius,
    longest: layout.links.reduce(
      (most, { a, b, wraps }) =>
        Math.max(most, wraps ? radius + 26 : distance(points[a], points[b])),
      layout.links.length > 0 ? 0 : Infinity,
    ),
    shown,
    spots: shown.map((node) => ({ at: points[node], radius: radius + 3, target: { node } })),
    heading: (a, b) =>
      layout.wraps(a, b) ? along(points[a], points[b], -(radius + 26)) : points[b],
  };
  projections.set(layout, { view, projection });
  return projection;
}

/** Puts `node` at the pixel `to`, from now on. */
export function dragNode(size: Point, camera: Camera, layout: Layout, node: number, to: Point) {
  const share = (at: number, side: number) => clamp(at / camera.zoom / side, 0.02, 0.98);
  layout.dragged.set(node, [share(to[0] + camera.x, size[0]), share(to[1] + camera.y, size[1])]);
  projections.delete(layout);
}

/** How far apart the nodes would be if they covered the picture evenly. */
const spacing = (size: Point, { points }: Layout) => Math.sqrt((size[0] * size[1]) / points.length);

/** The radius that leaves most links in sight or, where none is drawn, the nodes of a circle apart. */
function roomOf(points: Point[], { links, isFree }: Layout): number {
  const lengths = Float64Array.from(links, ({ a, b }) => distance(points[a], points[b])).sort();
  if (lengths.length > 0) return (isFree ? 0.22 : 0.27) * lengths[lengths.length >> 2];
  const gaps = points.slice(1).map((point, node) => distance(point, points[node]));
  return 0.46 * Math.min(...gaps);
}

const leastRadius = (nodes: number) =>
  nodes > 2000 ? 1 : nodes > 60 ? 3 : nodes > 24 ? 6 : LEGIBLE;

/** The nodes' pixels when the whole network is in view. */
function fit(size: Point, layout: Layout): Point[] {
  const last = fittings.get(layout);
  if (last?.size === size.join()) return last.points;
  const { extent, stretch, links, isFree } = layout;
  const edge = layout.points.length > 40 ? 20 : clamp(size[1] / 8, 36, 60);
  const margin: Point = [Math.min(1.7 * edge, size[0] / 8), edge];
  const room = size.map((side, axis) => Math.max(1, side - 2 * margin[axis]));
  const scale = Math.min(room[0] / (extent[0] || 1e-9), room[1] / (extent[1] || 1e-9));
  const span = room.map((side, axis) => Math.min(side, extent[axis] * scale * stretch));
  const points = layout.points.map(
    ([x, y]): Point => [size[0] / 2 + (x - 0.5) * span[0], size[1] / 2 + (y - 0.5) * span[1]],
  );
  if (isFree && points.length <= MOST_CAPTIONED)
    spread(points, links, Math.min(0.66 * spacing(size, layout), size[1] / 4), size, margin);
  fittings.set(layout, { size: size.join(), points });
  return points;
}
