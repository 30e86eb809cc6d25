// The space-time diagram: a line for each node, and an arrow for each message.

import { Relation } from "../model/causality";
import { spellCut } from "../model/cuts";
import { abridge } from "../model/messages";
import type { Point } from "../model/recording";
import { countBelow, type Message } from "../model/run";
import { leads } from "../model/standing";
import { clip, count } from "../model/values";
import { remark } from "../model/words";
import type { Axis } from "./axis";
import { Grid, LABELLED_ROW, RULER } from "./grid";
import { Room } from "./labels";
import { type Pen, textWidth } from "./pen";
import type { Camera, Scene, Spot } from "./scene";
import { along, clamp, cross, crown, distance, messageMark, query, triangle } from "./shapes";
import { BLACK, GOLD, Palette } from "./theme";

const NOT_YET = 0.3;
/** The least distance between two lines that leaves room for remarks on events. */
const ANNOTATED_ROW = 36;
/** A line's colour is faint, so that arrows of a like colour stand out from it. */
const BAND = 0.5;
/** With more arrows in view than this, they are drawn without their text. */
const MOST_LABELS = 90;
/** With more than this, they are thin and plain, and cut to a stub if an end is out of view. */
const CROWD = 200;
/** With more ends in view than this, there are no stubs and no heads either. */
const THRONG = 1500;

/** One drawing of the diagram. `cone` tells how each event stands to the last, if that is wanted. */
export function drawSpaceTime(
  pen: Pen,
  size: Point,
  camera: Camera,
  scene: Scene,
  axis: Axis,
  cone: Uint8Array | null,
): Spot[] {
  const grid = new Grid(size, camera, scene.run, axis, Math.floor(scene.position));
  const diagram = new Diagram(pen, size, grid, scene, axis, cone);
  diagram.drawGround();
  for (const node of grid.lanes) diagram.drawLane(node);
  const events = grid.events();
  // Remarks come first, since they are worth more than the messages' text.
  if (grid.row >= ANNOTATED_ROW) for (const event of events) diagram.annotate(event);
  diagram.drawMessages();
  for (const event of events) diagram.drawEvent(event);
  diagram.drawLabels();
  diagram.drawMargins();
  return diagram.spots;
}

class Diagram {
  readonly spots: Spot[] = [];
  private readonly cursor: number;
  private readonly dot: number;
  private readonly palette: Palette;
  private readonly stubs = new Set<number>();
  private readonly room = new Room();
  private readonly labels: [at: Point, text: string, fill: string][] = [];

  constructor(
    private readonly pen: Pen,
    private readonly size: Point,
    private readonly grid: Grid,
    private readonly scene: Scene,
    private readonly axis: Axis,
    private readonly cone: Uint8Array | null,
  ) {
    this.cursor = Math.floor(scene.position);
    this.dot = clamp(Math.min(grid.row, grid.column) / 4, 2, 6.5);
    this.palette = new Palette(scene);
  }

  private relation(event: number): Relation {
    const { cone } = this;
    return cone && event >= 0 && event < cone.length ? cone[event] : Relation.Concurrent;
  }

  private opacity(event: number): number {
    const isLit = this.cone ? this.relation(event) !== Relation.Concurrent : event < this.cursor;
    return isLit ? 1 : NOT_YET;
  }

  /** The colour of a stretch from one event to a later one, if it lies wholly in the past or the future. */
  private tint(from: number, to: number): string | undefined {
    const { past, future } = this.scene.theme;
    const first = this.relation(from);
    const second = this.relation(to);
    if (second === Relation.Past || second === Relation.Itself) return past;
    return first === Relation.Future || first === Relation.Itself ? future : undefined;
  }

  drawGround() {
    const { pen, size, grid } = this;
    const { run, theme } = this.scene;
    pen.box([0, 0], size, 0, { fill: theme.paper });
    if (this.axis.name !== "Lamport time") {
      this.drawTicks();
      this.drawCuts();
    }
    if (run.loop !== null && this.axis.name === "steps") {
      const left = Math.max(0, grid.x(run.loop) - grid.column / 2);
      const right = grid.x(run.events.length - 1) + grid.column / 2;
      pen.box([left, RULER], [right - left, size[1] - RULER], 0, {
        fill: theme.danger,
        opacity: 0.1,
      });
      pen.line([left, RULER], [left, size[1]], { stroke: theme.danger, width: 2, dashed: true });
      const text = "repeats for ever";
      const at: Point = [Math.max(left, grid.gutter) + textWidth(text, 14) / 2 + 6, size[1] - 10];
      this.room.claim(at, textWidth(text, 14), 14);
      pen.text(at, text, { fill: theme.danger, size: 14, bold: true });
    }
    if (this.cursor > 0) {
      const x = grid.x(this.cursor - 1);
      pen.line([x, RULER], [x, size[1]], { stroke: theme.muted, opacity: 0.6 });
    }
  }

  /** Every other round as a band, or else a rule wherever time passes. */
  private drawTicks() {
    const { pen, size, grid, axis } = this;
    const { run, theme } = this.scene;
    const [first, last] = [grid.left, grid.right].map((edge) =>
      countBelow(run.ticks, edge, (tick) => axis.of(tick)),
    );
    // Ticks that are a few pixels apart would be one blot.
    if (last - first > size[0] / 4) return;
    const stride = run.hasRounds ? 2 : 1;
    for (let rank = first - stride; rank < last; rank++) {
      const passed = run.recording.opening.ticks + rank;
      if (passed < 0 || passed % stride !== 0) continue;
      const left = Math.max(grid.gutter, grid.x(run.ticks[rank] ?? -1));
      const right = Math.min(size[0], grid.x(run.ticks[rank + stride] ?? run.events.length));
      if (!run.hasRounds)
        pen.line([left, RULER], [left, size[1]], { stroke: theme.link, dashed: true });
      else if (passed % 4 === 0 && right > left)
        pen.box([left, RULER - 6], [right - left, size[1]], 0, { fill: theme.link, opacity: 0.2 });
      // There the ruler names the rounds.
      if (axis.name === "rounds") continue;
      const text = run.hasRounds ? `round ${passed / 2}` : `time ${passed + 1}`;
      const width = textWidth(text, 13);
      if (right - left > width) this.label([[left + width / 2 + 2, RULER + 2]], text, theme.muted);
    }
  }

  /** The period of each cut or partition that the trace records, as a band. */
  private drawCuts() {
    const { pen, size, grid } = this;
    const { run, theme } = this.scene;
    if (run.recording.disconnections.length === 0) return;
    const edge = (cursor: number) =>
      clamp((grid.x(cursor - 1) + grid.x(cursor)) / 2, grid.gutter, size[0]);
    for (const cut of run.cuts) {
      const left = edge(Math.max(0, cut.start));
      const right = cut.end > run.events.length ? size[0] : edge(cut.end);
      if (right <= left) continue;
      const band = { fill: theme.danger, opacity: 0.07 };
      pen.box([left, RULER], [right - left, size[1] - RULER], 0, band);
      pen.line([left, size[1] - 1], [right, size[1] - 1], { stroke: theme.danger, width: 2 });
      const text = clip(spellCut(cut, run.ids), 50);
      const x = Math.min(left + 4, size[0] - textWidth(text, 13) - 2) + textWidth(text, 13) / 2;
      this.label(
        [11, 26].map((rise) => [x, size[1] - rise]),
        text,
        theme.danger,
      );
    }
  }

  /** A node's line, in the colour of its class between each event and the next. A crash breaks it. */
  drawLane(node: number) {
    const { pen, size, grid } = this;
    const { run, theme } = this.scene;
    const [y, lane, [first, last]] = [grid.y(node), run.lanes[node], grid.span(node)];
    if (this.scene.inViolation.has(node)) {
      const height = Math.min(grid.row, 26);
      pen.box([0, y - height / 2], [size[0], height], 0, { fill: theme.danger, opacity: 0.18 });
    }
    const standingAt = (rank: number) =>
      rank > 0 ? run.standings[lane[rank - 1]] : run.standing(node, 0);
    let start = 0;
    for (let rank = first; rank <= last; rank++) {
      if (!standingAt(rank).crashed) continue;
      const end = grid.x(lane[rank - 1] ?? -1);
      if (end > start) pen.line([start, y], [end, y], { stroke: theme.link });
      start = rank < lane.length ? grid.x(lane[rank]) : size[0];
    }
    if (start < size[0]) pen.line([start, y], [size[0], y], { stroke: theme.link });
    for (let rank = first; rank <= last; rank++) {
      const event = rank > 0 ? lane[rank - 1] : -1;
      const next = rank < lane.length ? lane[rank] : run.events.length;
      const left = Math.max(0, grid.x(event));
      const right = Math.min(size[0], grid.x(next));
      const standing = standingAt(rank);
      if (right <= left || standing.crashed) continue;
      if (this.cone) {
        const stroke = this.tint(event, next);
        if (stroke && event >= 0) pen.line([left, y], [right, y], { stroke, width: 3 });
        continue;
      }
      const stroke = this.palette.node(standing);
      const opacity = this.opacity(event);
      if (standing.section === "inside") {
        const height = Math.min(18, grid.row - 3);
        const style = { fill: GOLD, stroke: theme.ink, opacity };
        pen.box([left, y - height / 2], [right - left, height], 3, style);
      } else if (stroke !== theme.blank) {
        pen.line([left, y], [right, y], { stroke, width: this.dot, opacity: opacity * BAND });
      }
    }
  }

  /** Where the arrow of `message` ends: on its receiver's line only if it gets there. */
  private tip({ from, to, cause, ends, isDelivered, isStranded }: Message): Point {
    const { grid } = this;
    const x = isStranded ? Math.max(grid.x(ends), grid.x(cause)) + grid.column / 2 : grid.x(ends);
    return [x, grid.y(to) - (isDelivered ? 0 : Math.sign(to - from) * 0.3 * grid.row)];
  }

  drawMessages() {
    const { grid } = this;
    const all = grid.messages().filter(({ kind }) => !this.scene.hidden.has(kind));
    const isCrowded = all.length > CROWD && !grid.camera.isWhole;
    const shown = all.filter(
      ({ from, to, cause, ends }) => !isCrowded || grid.shows(from, cause) || grid.shows(to, ends),
    );
    // A saved picture is as wide as its arrows need, so none is simplified.
    const among = grid.camera.isWhole ? 0 : shown.length;
    for (const message of shown) this.drawMessage(message, isCrowded, among);
  }

  private drawMessage(message: Message, isCrowded: boolean, among: number) {
    const { pen, grid, cone, cursor, dot } = this;
    const { sent, cause, ends } = message;
    let from: Point = [grid.x(cause), grid.y(message.from)];
    let to = this.tip(message);
    const showsTip = grid.shows(message.to, ends);
    const isCurrent = sent === cursor - 1 || ends === cursor - 1;
    if (isCrowded && !isCurrent && !(showsTip && grid.shows(message.from, cause))) {
      if (among > THRONG) return;
      if (showsTip) from = along(to, from, grid.row);
      else if (this.claimStub(message)) to = along(from, to, grid.row);
      else return;
    }
    const tint = this.tint(cause, ends);
    const { colour, head = 0 } = this.palette.look(message.kind);
    const stroke = cone ? (tint ?? this.scene.theme.muted) : colour;
    const opacity = cone ? (tint ? 1 : NOT_YET) : this.opacity(sent);
    const isOnItsWay = !message.isDelivered || (!cone && sent < cursor && ends >= cursor);
    const width = isCrowded ? 1 : message.isToken ? 3 : 1.75;
    const style = { stroke, width, opacity, dashed: isOnItsWay && !isCrowded };
    const tail = from;
    if (message.from === message.to) {
      // An arch keeps a message to oneself off the node's own line.
      const rise = Math.min(grid.row * 0.36, 8 + (to[0] - from[0]) / 8);
      const slope = Math.min(rise, (to[0] - from[0]) / 3);
      const up: Point = [from[0] + slope, from[1] - rise];
      const down: Point = [to[0] - slope, up[1]];
      pen.line(from, up, style);
      pen.line(up, down, style);
      from = down;
    }
    if (among > THRONG) pen.line(from, to, style);
    else {
      const size = dot * 0.55 + 2.5;
      const neck = along(to, from, dot + 1.2 * size);
      pen.line(from, neck, style);
      messageMark(pen, neck, to, size, { colour: stroke, head }, { opacity });
    }
    if (message.isStranded)
      cross(pen, to, dot, {
        stroke: this.scene.theme.danger,
        width: 3,
        opacity: this.opacity(ends),
      });
    if (isCrowded || among > MOST_LABELS || grid.row < LABELLED_ROW || opacity < 1) return;
    const [a, b] = message.from === message.to ? [[tail[0], from[1]] as Point, from] : [from, to];
    const places = [0.5, 0.3, 0.7].map((share) => along(a, b, distance(a, b) * share));
    const clear = places.filter(([, y]) => grid.clearance(y) > 9);
    this.label(clear, abridge(message), stroke);
  }

  /** Whether `message` is the first to leave its event upwards, or downwards. The rest would cover it. */
  private claimStub({ cause, from, to }: Message): boolean {
    const way = 2 * cause + Number(to > from);
    const isFree = !this.stubs.has(way);
    this.stubs.add(way);
    return isFree;
  }

  /** Reserves the first of `places` that is free, if any is, for `text`. */
  private label(places: Point[], text: string, fill: string) {
    const width = textWidth(text, 13);
    const fits = (x: number) => x - width / 2 > this.grid.gutter && x + width / 2 < this.size[0];
    const at = places.find((place) => fits(place[0]) && this.room.claim(place, width, 14));
    if (at) this.labels.push([at, text, fill]);
  }

  private isCrowning(index: number): boolean {
    const { run } = this.scene;
    const node = run.events.nodes[index];
    const id = run.ids[node];
    return leads(run.standings[index], id) && !leads(run.standing(node, index), id);
  }

  annotate(index: number) {
    if (this.opacity(index) < 1) return;
    const [x, y] = this.grid.at(index);
    const { run, theme } = this.scene;
    const text = remark(run, index);
    if (!text) return;
    const half = textWidth(text, 13) / 2 + 1;
    const clear = clamp(x, this.grid.gutter + half, this.size[0] - half);
    const places = (this.isCrowning(index) ? [19, -28] : [-18, 19]).map(
      (shift): Point => [clear, y + shift],
    );
    this.label(places, text, theme.muted);
  }

  drawLabels() {
    const halo = this.scene.theme.paper;
    for (const [at, text, fill] of this.labels) this.pen.text(at, text, { fill, size: 13, halo });
  }

  drawEvent(index: number) {
    const { pen, dot, cone } = this;
    const { run, theme } = this.scene;
    const event = run.events.sort(index);
    const lost = run.events.isLoss(index) && run.subjects[index];
    const at = lost ? this.tip(lost) : this.grid.at(index);
    const standing = run.standings[index];
    const opacity = this.opacity(index);
    if (index === this.cursor - 1) pen.circle(at, dot + 5, { stroke: theme.ink, width: 2.5 });
    if (run.events.isLoss(index) || event === "crash" || event === "outage") {
      cross(pen, at, dot + 1, { stroke: theme.danger, width: 3, opacity });
    } else if (event === "duplicate") {
      pen.text(at, "×2", { fill: theme.danger, size: 13, bold: true, halo: theme.paper, opacity });
    } else {
      const fill = cone ? (this.tint(index, index) ?? theme.paper) : this.palette.node(standing);
      const stroke = theme.name === "dark" && !cone ? BLACK : theme.ink;
      const style = { fill, stroke, width: 1.25, opacity };
      if (event === "deliver") pen.circle(at, dot, style);
      else if (event === "restart") triangle(pen, at, dot + 3, style);
      else if (event === "suspect" && !cone) query(pen, at, dot + 2, theme, opacity);
      else pen.box([at[0] - dot, at[1] - dot], [2 * dot, 2 * dot], 1, style);
      if (this.isCrowning(index)) crown(pen, [at[0], at[1] - dot - 7], 8, opacity);
    }
    this.spots.push({ at, radius: dot + 5, target: { event: index } });
  }

  /** The nodes' ids and the ruler, over whatever has scrolled beneath them. */
  drawMargins() {
    const { pen, size, axis, grid } = this;
    const { gutter, lanes } = grid;
    const { run, theme, node: picked, inViolation } = this.scene;
    pen.box([0, 0], [gutter, size[1]], 0, { fill: theme.paper });
    pen.box([0, 0], [size[0], RULER - 6], 0, { fill: theme.paper });
    for (const node of lanes) {
      const y = grid.y(node);
      const fill = node === picked ? theme.past : inViolation.has(node) ? theme.danger : theme.ink;
      const size = Math.min(15, Math.floor(grid.row - 1));
      pen.text([gutter - 8, y], clip(run.ids[node], 10), { fill, size, bold: true, anchor: "end" });
      this.spots.push({ at: [gutter / 2, y], radius: gutter / 2, target: { node } });
    }
    if (lanes.length < run.ids.length) {
      // A scroll bar's thumb, which tells that there are more lines.
      const share = (size[1] - RULER - 12) / run.ids.length;
      const corner: Point = [3, RULER + lanes[0] * share];
      pen.box(corner, [4, 10 + lanes.length * share], 2, { fill: theme.link });
    }
    const least = Math.max((70 / grid.column) * axis.unit, axis.name === "time" ? 1e-9 : 1);
    const power = 10 ** Math.floor(Math.log10(least));
    const tick = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
    const first = Math.ceil(Math.max(grid.left, axis.first) / tick);
    for (let rank = 0; rank < size[0] / 70; rank++) {
      const value = (first + rank) * tick;
      const x = grid.place(value);
      const text = axis.name === "rounds" ? `round ${count(value)}` : count(value);
      if (value <= axis.last && x + textWidth(text, 12) / 2 < size[0])
        pen.text([x, 10], text, { fill: theme.muted, size: 12 });
    }
  }
}
