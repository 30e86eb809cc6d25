// A canvas that can be dragged, zoomed, clicked and saved as SVG.

import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { CanvasPen } from "../draw/canvas";
import { type Entry, legend } from "../draw/legend";
import type { Pen } from "../draw/pen";
import type { Camera, Scene, Spot, Target } from "../draw/scene";
import { clamp, distance } from "../draw/shapes";
import { toSvg } from "../draw/svg";
import type { Point } from "../model/recording";
import { download } from "./download";
import { isSecondClick } from "./keys";

interface Props {
  name: string;
  title: string;
  scene: Scene;
  leastZoom: number;
  fillsWindow: boolean;
  draw(pen: Pen, size: Point, camera: Camera): Spot[];
  /** The size at which all of it is in view, unless that is too large to save. */
  whole(size: Point, camera: Camera): Point | undefined;
  entries(): Entry[];
  explain(target: Target): string;
  onPick(target: Target | undefined): void;
  onDrag?(size: Point, camera: Camera, node: number, to: Point): void;
  onFill(): void;
  children?: ComponentChildren;
}

/** A pointer that moves less than this while it is down makes a click. */
const LEAST_DRAG = 5;

export function Picture(props: Props) {
  const { name, title, scene, leastZoom, fillsWindow, draw, explain, onPick, onDrag } = props;
  const canvas = useRef<HTMLCanvasElement>(null);
  const camera = useRef<Camera>({ zoom: 1, x: 0, y: 0 }).current;
  const spots = useRef<Spot[]>([]);
  const drag = useRef<{ at: Point; length: number; held?: Target }>({ at: [0, 0], length: 0 });
  const [size, setSize] = useState<Point>([0, 0]);

  const paint = () => {
    const context = canvas.current?.getContext("2d", { alpha: false });
    if (!context || size[0] === 0) return;
    const [width, height] = size.map((side) => Math.round(side * devicePixelRatio));
    if (context.canvas.width !== width || context.canvas.height !== height) {
      Object.assign(context.canvas, { width, height });
    }
    spots.current = draw(new CanvasPen(context, devicePixelRatio), size, camera);
  };
  useLayoutEffect(paint);
  useLayoutEffect(() => {
    const element = canvas.current as HTMLCanvasElement;
    const observer = new ResizeObserver(() => {
      camera.followed = undefined;
      setSize([element.clientWidth, element.clientHeight]);
    });
    observer.observe(element);
    return () => observer.disconnect();
  }, []);

  const scrollsLanes = leastZoom < 1;
  const zoom = (factor: number, [x, y]: Point = [size[0] / 2, size[1] / 2]) => {
    const change = clamp(camera.zoom * factor, leastZoom, 60) / camera.zoom;
    camera.zoom *= change;
    camera.x = (camera.x + x) * change - x;
    if (!scrollsLanes) camera.y = (camera.y + y) * change - y;
    paint();
  };
  const scroll = (x: number, y: number) => {
    camera.x += x;
    camera.y += y;
    paint();
  };
  const pointedAt = ({ offsetX, offsetY }: MouseEvent) =>
    spots.current.findLast(({ at, radius }) => distance(at, [offsetX, offsetY]) <= radius)?.target;
  const dragTo = (to: Point) => {
    const { at, held } = drag.current;
    drag.current = { at: to, held, length: drag.current.length + distance(at, to) };
    if (!onDrag || !held || !("node" in held)) return scroll(at[0] - to[0], at[1] - to[1]);
    if (drag.current.length >= LEAST_DRAG) onDrag(size, camera, held.node, to);
    paint();
  };
  const save = () => {
    const whole = props.whole(size, camera);
    const frame = whole ?? size;
    const view = whole ? { zoom: 1, x: 0, y: 0, isWhole: true } : camera;
    const caveat: Entry[] = whole ? [] : [["Only the part in view: the run is too large."]];
    const [height, drawLegend] = legend(frame, scene, [...props.entries(), ...caveat]);
    const svg = toSvg([frame[0], frame[1] + height], (pen) => {
      draw(pen, frame, view);
      drawLegend(pen);
    });
    download(`${name}.svg`, "image/svg+xml", svg);
  };

  return (
    <section class={`picture ${name}${fillsWindow ? " filling" : ""}`} aria-label={title}>
      <div class="bar">
        <h2>{title}</h2>
        {props.children}
        <span class="tools">
          <button type="button" aria-label="Zoom out" onClick={() => zoom(1 / 1.5)}>
            −
          </button>
          <button type="button" aria-label="Zoom in" onClick={() => zoom(1.5)}>
            +
          </button>
          <button
            type="button"
            title="Fill the window (f)"
            aria-pressed={fillsWindow}
            onClick={props.onFill}
          >
            Fill
          </button>
          <button type="button" title="Save the whole picture" onClick={save}>
            SVG
          </button>
        </span>
      </div>
      <div class="frame">
        <canvas
          ref={canvas}
          onWheel={(event) => {
            event.preventDefault();
            if (scrollsLanes && !event.ctrlKey) scroll(event.deltaX, event.deltaY);
            else zoom(Math.exp(-event.deltaY / 400), [event.offsetX, event.offsetY]);
          }}
          onPointerDown={(event) => {
            drag.current = {
              at: [event.offsetX, event.offsetY],
              length: 0,
              held: pointedAt(event),
            };
            event.currentTarget.setPointerCapture(event.pointerId);
          }}
          onPointerMove={(event) => {
            if (event.buttons) return dragTo([event.offsetX, event.offsetY]);
            const target = pointedAt(event);
            event.currentTarget.title = target ? explain(target) : "";
            event.currentTarget.style.cursor = target ? "pointer" : "";
          }}
          onClick={(event) => {
            if (drag.current.length < LEAST_DRAG && !isSecondClick(event)) onPick(pointedAt(event));
          }}
        />
      </div>
    </section>
  );
}
