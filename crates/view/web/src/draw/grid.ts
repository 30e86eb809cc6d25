// The space-time diagram's geometry: where lines and events lie, and which are in view.

import type { Point } from "../model/recording";
import { countBelow, type Message, type Run } from "../model/run";
import type { Axis } from "./axis";
import type { Camera } from "./scene";
import { clamp } from "./shapes";

/** The height of the ruler. */
export const RULER = 24;
/** The least distance between two lines, and the least if that brings them all into view. */
const ROW = 17;
const TIGHT_ROW = 10;
const WIDEST_COLUMN = 90;
/** The least distance between two lines that leaves room for text. */
export const LABELLED_ROW = 24;

export class Grid {
  /** The width of the margin that names the nodes. */
  readonly gutter: number;
  /** Pixels for one unit of the axis, and from one line to the next. */
  readonly column: number;
  readonly row: number;
  /** The nodes whose lines are in view. */
  readonly lanes: number[] = [];
  /** The values of the axis at the edges of the view. */
  readonly left: number;
  readonly right: number;

  constructor(
    size: Point,
    readonly camera: Camera,
    private readonly run: Run,
    private readonly axis: Axis,
    cursor: number,
  ) {
    const nodes = run.ids.length;
    this.gutter = 22 + 9 * run.ids.reduce((most, id) => Math.max(most, Math.min(id.length, 10)), 1);
    const [width, height] = [size[0] - this.gutter, size[1] - RULER - 6];
    // By steps a column holds one event, and otherwise up to one on every line.
    const narrowest = axis.name === "steps" ? 22 : axis.name === "rounds" ? 36 : 56;
    const fitting = width / axis.length;
    const zoomed = camera.isWhole ? 0 : clamp(fitting, narrowest, WIDEST_COLUMN) * camera.zoom;
    this.column = Math.max(Math.min(fitting, WIDEST_COLUMN), zoomed);
    this.row = height / nodes < TIGHT_ROW ? ROW : Math.min(height / nodes, 90);
    if (camera.followed !== cursor && run.events.length > 0) this.follow(size, cursor);
    camera.x = clamp(camera.x, 0, Math.max(0, axis.length * this.column - width));
    camera.y = clamp(camera.y, 0, Math.max(0, nodes * this.row - height));
    this.left = axis.valueAt(camera.x / this.column);
    this.right = axis.valueAt((camera.x + width + 8) / this.column);
    const top = Math.max(0, Math.ceil((camera.y - 4) / this.row - 0.5));
    for (let node = top; node < nodes && this.y(node) < size[1] + 4; node++) this.lanes.push(node);
  }

  /** The size at which the whole diagram is in view, and has room for its text. */
  whole([width]: Point): Point {
    const length = this.axis.length * Math.min(this.column, WIDEST_COLUMN);
    const height = this.run.ids.length * Math.max(this.row, LABELLED_ROW);
    return [Math.max(width, this.gutter + length), RULER + 6 + height];
  }

  /** Scrolls just enough to bring a new current event into view. */
  private follow([width, height]: Point, cursor: number) {
    const { camera } = this;
    const [x, y] = this.at(Math.max(0, cursor - 1));
    camera.followed = cursor;
    camera.x += x - clamp(x, width * 0.25, width * 0.75);
    if (y < RULER || y > height - 8) camera.y += y - height / 2;
  }

  place(value: number): number {
    return this.gutter + this.axis.place(value) * this.column - this.camera.x;
  }

  x(event: number): number {
    return this.place(this.axis.of(event));
  }

  y(node: number): number {
    return RULER + (node + 0.5) * this.row - this.camera.y;
  }

  at(event: number): Point {
    return [this.x(event), this.y(this.run.events.nodes[event])];
  }

  /** How far `y` is from the nearest line. */
  clearance(y: number): number {
    return Math.abs(((y + this.camera.y - RULER) % this.row) - this.row / 2);
  }

  private showsLane(node: number): boolean {
    return node >= this.lanes[0] && node < this.lanes[0] + this.lanes.length;
  }

  /** Whether the point of `event` on the line of `node` is in view. */
  shows(node: number, event: number): boolean {
    const value = this.axis.of(event);
    return value >= this.left && value < this.right && this.showsLane(node);
  }

  /** The ranks on the line of `node` of its first event in view, and of the first past the view. */
  span(node: number): [from: number, to: number] {
    const lane = this.run.lanes[node];
    const value = (event: number) => this.axis.of(event);
    return [countBelow(lane, this.left, value), countBelow(lane, this.right, value)];
  }

  /** The events in view, in order. */
  events(): Uint32Array {
    const { run } = this;
    const mishaps = run.mishaps.filter((event) => this.shows(run.events.nodes[event], event));
    const onLanes = this.lanes.map((node) => run.lanes[node].slice(...this.span(node)));
    return new Uint32Array(mishaps.concat(...onLanes)).sort();
  }

  /** The messages from or to a line in view, whose arrows may be in view. */
  messages(): Message[] {
    const { axis, left, right } = this;
    const found: Message[] = [];
    for (const node of this.lanes) {
      for (const message of this.run.traffic[node]) {
        if (axis.of(message.ends) <= left || axis.of(message.cause) >= right) continue;
        if (message.from === node || !this.showsLane(message.from)) found.push(message);
      }
    }
    return found;
  }
}
