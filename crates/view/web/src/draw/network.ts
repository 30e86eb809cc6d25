// The network at one instant.

import { type Cut, severs } from "../model/cuts";
import { neighbour, type Point } from "../model/recording";
import { termOf } from "../model/replicas";
import type { Message } from "../model/run";
import { activity, leads, parentIn, results, type Standing } from "../model/standing";
import { Captions, type Placed } from "./captions";
import type { Layout, Link } from "./layout";
import type { Area, Pen, Revision } from "./pen";
import { isInView, LEGIBLE, MOST_CAPTIONED, type Projection, project } from "./projection";
import type { Camera, Scene, Spot } from "./scene";
import {
  along,
  arrow,
  clamp,
  cross,
  crown,
  distance,
  messageMark,
  query,
  severed,
  token,
} from "./shapes";
import { BLACK, GOLD, Palette } from "./theme";

/** With more messages in view than this, they are drawn without their text. */
const MOST_LABELS = 40;
/** With more than this, they are dots. */
const MOST_DARTS = 600;
/** With more in transit than this, they would be one blot, so only a sample is drawn. */
const MOST_DOTS = 4000;
/** Over more steps than this, painting afresh is quicker than painting what each has changed. */
const MOST_PATCHES = 10;
/** Below this radius a node has no room for an outline or an arrowhead. */
const SPECK = 5;
/** Below this one it is a square of a few pixels. */
const PIXEL = 2;
/** The least distance between two messages on one link. */
const SPACING = 19;

/** Whether anything that reaches `reach` beyond a line may lie in `area`. */
const touches = (area: Area | undefined, a: Point, b: Point, reach: number) =>
  !area ||
  (Math.max(a[0], b[0]) + reach > area[0] &&
    Math.max(a[1], b[1]) + reach > area[1] &&
    Math.min(a[0], b[0]) - reach < area[2] &&
    Math.min(a[1], b[1]) - reach < area[3]);

/** One drawing of the network. Returns what can be clicked in it. */
export function drawNetwork(
  pen: Pen,
  size: Point,
  camera: Camera,
  scene: Scene,
  layout: Layout,
): Spot[] {
  const projection = project(size, camera, layout);
  const picture = new NetworkPicture(pen, size, projection, scene, layout);
  const cuts = scene.run.cutsAt(Math.floor(scene.position));
  pen.layer("ground", [projection, scene.theme, JSON.stringify(cuts)], (pen) => {
    picture.drawLinks(pen);
    picture.drawCuts(pen, cuts);
  });
  picture.layer("tree", (pen, within) => picture.drawTree(pen, within));
  const messages = picture.placeMessages();
  picture.drawLoops(messages);
  // Messages would bury nodes that are mere dots, and a crowd of them any node.
  const areBeneath = projection.radius < LEGIBLE || messages.length > MOST_LABELS;
  if (areBeneath) picture.drawMessages(messages);
  picture.drawNodes();
  if (!areBeneath) picture.drawMessages(messages);
  if (projection.radius >= LEGIBLE && projection.shown.length <= MOST_CAPTIONED)
    picture.drawCaptions(areBeneath ? [] : messages);
  return areBeneath
    ? picture.spots.concat(projection.spots)
    : projection.spots.concat(picture.spots);
}

class NetworkPicture {
  /** Those of the messages. */
  readonly spots: Spot[] = [];
  private readonly points: Point[];
  private readonly radius: number;
  private readonly cursor: number;
  private readonly palette: Palette;
  /** The room that crowns, tokens and the like take. */
  private readonly emblems: [at: Point, width: number, height: number][] = [];

  constructor(
    private readonly pen: Pen,
    private readonly size: Point,
    private readonly projection: Projection,
    private readonly scene: Scene,
    private readonly layout: Layout,
  ) {
    this.points = projection.points;
    this.radius = projection.radius;
    this.cursor = Math.floor(scene.position);
    this.palette = new Palette(scene);
  }

  private standing(node: number) {
    return this.scene.run.standing(node, this.cursor);
  }

  /** The parent that `node` has indicated or, until then, the one that its state names. */
  private parent(node: number, cursor = this.cursor): number | undefined {
    const { run, tree } = this.scene;
    const standing = run.standing(node, cursor);
    const indicated = parentIn(standing, tree);
    const port = indicated === undefined ? run.parentInState(tree)(standing.state) : indicated;
    return typeof port === "number" ? neighbour(run.recording.network, node, port) : undefined;
  }

  /** Thousands of small nodes are kept as pixels, since a step changes one node and its arrow. */
  layer(name: "tree" | "nodes", draw: (pen: Pen, within?: Area) => void) {
    const { points, cursor, projection } = this;
    if (this.radius >= LEGIBLE) return draw(this.pen);
    const { run, theme, colouring, tree } = this.scene;
    const reach = this.radius + 4;
    const changedSince: Revision["changedSince"] = (other) => {
      if (Math.abs(cursor - other) > MOST_PATCHES) return undefined;
      const nodes = run.events.nodes.slice(Math.min(cursor, other), Math.max(cursor, other));
      return nodes.map((node) => {
        const ends = [cursor, other].map((at) =>
          projection.heading(node, this.parent(node, at) ?? node),
        );
        const [xs, ys] = [0, 1].map((axis) => [points[node], ...ends].map((at) => at[axis]));
        const [left, top] = [Math.min(...xs) - reach, Math.min(...ys) - reach];
        return [left, top, Math.max(...xs) + reach, Math.max(...ys) + reach];
      });
    };
    const keys = [projection, run, theme, colouring, tree];
    this.pen.layer(name, keys, draw, { version: cursor, changedSince });
  }

  drawLinks(pen: Pen) {
    const { points, heading } = this.projection;
    const { theme } = this.scene;
    pen.box([0, 0], this.size, 0, { fill: theme.paper });
    const style = { stroke: theme.link, width: this.radius < LEGIBLE ? 1 : 2 };
    for (const { a, b, wraps } of this.layout.links) {
      pen.line(points[a], heading(a, b), { ...style, dashed: wraps });
      if (wraps) pen.line(points[b], heading(b, a), { ...style, dashed: true });
    }
  }

  /** Each link that loses every message, one way or both. */
  drawCuts(pen: Pen, cuts: Cut[]) {
    for (const { a, b, wraps } of this.layout.links) {
      if (!cuts.some((cut) => severs(cut, a, b) || severs(cut, b, a))) continue;
      severed(pen, this.points[a], this.projection.heading(a, b), this.scene.theme);
      if (wraps) severed(pen, this.points[b], this.projection.heading(b, a), this.scene.theme);
    }
  }

  /** An arrow to each parent: solid once the node has indicated it, dashed while only its state does. */
  drawTree(pen: Pen, within?: Area) {
    const { points, radius, scene } = this;
    const reach = this.projection.longest + radius + 4;
    for (let node = 0; node < points.length; node++) {
      if (!touches(within, points[node], points[node], reach)) continue;
      const parent = this.parent(node);
      if (parent === undefined) continue;
      const to = this.projection.heading(node, parent);
      if (!touches(within, points[node], to, radius + 4)) continue;
      const dashed = parentIn(this.standing(node), scene.tree) === undefined;
      const width = clamp(radius / (dashed ? 7 : 4.5), dashed ? 1 : 1.75, 6);
      const style = { stroke: scene.theme.ink, width, dashed: dashed && radius >= LEGIBLE };
      const short = this.layout.wraps(node, parent) ? 0 : radius + 1;
      if (radius < SPECK) pen.line(points[node], to, style);
      else arrow(pen, points[node], to, short, clamp(radius * 0.75, 6, 20), style);
    }
  }

  drawNodes() {
    const { points, radius } = this;
    const { shown } = this.projection;
    const draw = (pen: Pen, within?: Area) => {
      for (const node of shown) {
        if (touches(within, points[node], points[node], radius + 4)) this.drawNode(pen, node);
      }
    };
    const standings = shown.map((node) => this.standing(node));
    for (let rank = 0; rank < shown.length; rank++) this.drawHalos(shown[rank], standings[rank]);
    this.layer("nodes", draw);
    for (let rank = 0; rank < shown.length; rank++) this.drawEmblems(shown[rank], standings[rank]);
  }

  private drawHalos(node: number, standing: Standing) {
    const { pen, radius } = this;
    const { run, theme, node: picked } = this.scene;
    const at = this.points[node];
    if (node === run.events.nodes[this.cursor - 1] && !run.events.isOnLink(this.cursor - 1))
      pen.circle(at, radius + 12, { fill: theme.past, opacity: 0.25 });
    if (standing.section === "inside")
      pen.circle(at, radius + 7, { fill: GOLD, stroke: theme.ink, width: 1.5 });
    if (node === picked) pen.circle(at, radius + 10, { stroke: theme.ink, width: 2, dashed: true });
  }

  private drawNode(pen: Pen, node: number) {
    const { radius } = this;
    const { run, theme } = this.scene;
    const at = this.points[node];
    const standing = this.standing(node);
    const colour = this.palette.node(standing);
    const isSpeck = radius < SPECK;
    const style = {
      fill: isSpeck && colour === theme.blank ? theme.link : colour,
      stroke: isSpeck ? undefined : theme.name === "dark" ? theme.paper : BLACK,
      width: radius < LEGIBLE ? 0.75 : 1.75,
      opacity: standing.crashed ? 0.4 : 1,
    };
    if (radius < PIXEL) pen.box([at[0] - 1.5, at[1] - 1.5], [3, 3], 0, style);
    else pen.circle(at, radius, style);
    const danger = { stroke: theme.danger, width: 3 };
    if (standing.down) pen.circle(at, radius, { ...danger, dashed: radius >= LEGIBLE });
    else if (standing.crashed) cross(pen, at, radius, danger);
    if (radius >= LEGIBLE) {
      const id = run.ids[node];
      if (standing.halted) pen.circle(at, radius - 3, { stroke: BLACK });
      const size = Math.min(radius * 0.95, (radius * 2.6) / id.length);
      const paint = standing.crashed ? { fill: theme.ink, halo: theme.paper } : { fill: BLACK };
      pen.text(at, id, { ...paint, size, bold: true });
    }
  }

  private drawEmblems(node: number, standing: Standing) {
    const { pen, radius } = this;
    const { run, theme, tree, inViolation } = this.scene;
    if (radius >= SPECK) for (const port of standing.suspected) this.drawSuspicion(node, port);
    const isNamed = leads(standing, run.ids[node]);
    const isRoot = parentIn(standing, tree) === null && standing.leader === undefined;
    if (!isNamed && !isRoot && !standing.hasToken && !inViolation.has(node)) return;
    const [x, y] = this.points[node];
    const size = Math.max(9, radius * 0.65);
    if (inViolation.has(node)) {
      const [ring, badge] = [radius + 9, Math.max(8, size * 0.7)];
      const at: Point = [x - ring * 0.75, y - ring * 0.75];
      pen.circle([x, y], ring, { stroke: theme.danger, width: 4 });
      pen.circle(at, badge, { fill: theme.danger });
      pen.text(at, "!", { fill: theme.paper, size: badge * 1.6, bold: true });
      this.emblems.push([at, 2 * badge, 2 * badge]);
    }
    const above: Point = [x, y - radius - size * 0.55];
    if (isNamed) crown(pen, above, size);
    if (isRoot) {
      const lettering = {
        fill: theme.ink,
        size: Math.max(13, size),
        bold: true,
        halo: theme.paper,
      };
      pen.text([x, above[1] - 3], "root", lettering);
    }
    if (isNamed || isRoot) this.emblems.push([above, 2.4 * size, 1.5 * size]);
    if (standing.hasToken) token(pen, [x + radius, y - radius * 0.8], size * 0.85);
  }

  /** A mark at the near end of the link to the suspect. */
  private drawSuspicion(node: number, port: number) {
    const suspect = neighbour(this.scene.run.recording.network, node, port);
    if (suspect === undefined) return;
    const size = clamp(this.radius * 0.45, 4, 11);
    const heading = this.projection.heading(node, suspect);
    const at = along(this.points[node], heading, this.radius + 2.2 * size);
    query(this.pen, at, size, this.scene.theme);
    this.emblems.push([at, 2 * size, 2 * size]);
  }

  /** The point so far round the link of `node` to itself, a loop that faces out of the picture. */
  private onLoop(node: number, share: number): Point {
    const [x, y] = this.points[node];
    const outwards = x < this.size[0] / 2 ? -1 : 1;
    const [angle, size] = [2 * Math.PI * share, this.radius * 0.9];
    return [
      x + outwards * (this.radius * 1.5 - size * Math.cos(angle)),
      y - size * Math.sin(angle),
    ];
  }

  /** The links to oneself that are in use. */
  drawLoops(placed: Placed[]) {
    const own = placed.filter(({ message }) => message.from === message.to);
    for (const node of new Set(own.map(({ message }) => message.to))) {
      const [near, far] = [this.onLoop(node, 0), this.onLoop(node, 0.5)];
      const size = distance(near, far) / 2;
      this.pen.circle(along(near, far, size), size, { stroke: this.scene.theme.link, width: 2 });
    }
  }

  /** How much of its link `message` has covered, with `ahead` others in front of it. */
  private progress({ sent, ends }: Message, ahead: number): number {
    const { position, run } = this.scene;
    const waiting = 0.62 / (1 + ahead * 0.6);
    if (run.isTimed && ends < run.events.length)
      return 0.15 + (0.75 * (position - sent - 1)) / (ends - sent);
    return waiting + (1 - waiting) * Math.max(0, position - ends);
  }

  /** The messages in view. */
  placeMessages(): Placed[] {
    const { points, radius, scene } = this;
    const queues = new Map<number, { length: number; last: number }>();
    const placed = [];
    const inTransit = scene.run.inTransit(this.cursor);
    const sampled = MOST_DOTS / inTransit.length;
    for (const message of inTransit) {
      // Multiples of the golden ratio spread evenly, and keep a message in the sample as it moves.
      const isLeftOut = (message.number * 0.6180339887) % 1 > sampled && !message.isToken;
      if (isLeftOut || scene.hidden.has(message.kind)) continue;
      const { from, to } = message;
      const queue = queues.get(from * points.length + to) ?? { length: 0, last: Infinity };
      const heading = this.projection.heading(from, to);
      const ends = heading === points[to] ? 2 : 1;
      const free =
        from === to ? 4 * radius : Math.max(0, distance(points[from], heading) - ends * radius);
      let covered = this.progress(message, queue.length) * free;
      if (Math.abs(queue.last - covered) < SPACING) covered = Math.max(0, queue.last - SPACING);
      queues.set(from * points.length + to, { length: queue.length + 1, last: covered });
      // Between nodes that touch, a message passes beside them.
      const aside = free > 0 ? Math.min(7, radius / 2) : radius + 2;
      const reach = (ahead: number) =>
        from === to
          ? this.onLoop(from, 0.15 + (0.7 * ahead) / free)
          : along(points[from], heading, radius + ahead, aside);
      const [at, towards] = [reach(covered), reach(covered + 10)];
      if (isInView(at, this.size)) placed.push({ message, at, towards });
    }
    return placed;
  }

  private messageSize(among: number): number {
    return clamp(this.radius * 0.55, among > 200 ? 2.2 : 4, 14);
  }

  drawMessages(placed: Placed[]) {
    const { pen, radius, palette } = this;
    const size = this.messageSize(placed.length);
    const stroke = radius < LEGIBLE ? undefined : this.scene.theme.paper;
    const isSpeck = size < 3 || placed.length > MOST_DARTS;
    for (const { message, at, towards } of placed) {
      const look = palette.look(message.kind);
      if (isSpeck && !message.isToken)
        pen.box([at[0] - 1, at[1] - 1], [3, 3], 0, { fill: look.colour });
      else messageMark(pen, at, towards, size, look, { stroke });
      this.spots.push({ at, radius: size + 4, target: { message: message.number } });
    }
  }

  /** In order of worth, since the last may find no room. */
  drawCaptions(messages: Placed[]) {
    const { layout, scene } = this;
    const captions = new Captions(this.pen, this.size, this.projection, scene, layout);
    const size = this.messageSize(messages.length);
    for (const emblem of this.emblems) captions.room.reserve(...emblem);
    for (const { at } of messages) captions.room.reserve(at, size * 1.4, size * 1.4);
    const parents = new Map(this.projection.shown.map((node) => [node, this.parent(node)]));
    for (const [node, parent] of parents) if (parent !== undefined) captions.protect(node, parent);
    const isInTree = ({ a, b }: Link) => parents.get(a) === b || parents.get(b) === a;
    for (const link of layout.links) if (isInTree(link)) captions.weight(link, true);
    for (const placed of messages)
      captions.message(placed, size + 2, this.palette.look(placed.message.kind).colour);
    for (const link of layout.links) if (!isInTree(link)) captions.weight(link, false);
    captions.names(
      (node) => {
        const standing = this.standing(node);
        return standing.crashed ? activity(standing) : scene.colouring.classOf(standing);
      },
      (node) => {
        const term = termOf(this.standing(node).state);
        return [...(term === undefined ? [] : [`term ${term}`]), ...results(this.standing(node))];
      },
    );
  }
}
