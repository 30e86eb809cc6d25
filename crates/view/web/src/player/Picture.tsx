// A canvas that can be dragged, zoomed, clicked and saved as SVG.

import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { CanvasPen } from "../draw/canvas";
import type { Pen } from "../draw/pen";
import type { Camera, Spot, Target } from "../draw/scene";
import { clamp, distance } from "../draw/shapes";
import { toSvg } from "../draw/svg";
import type { Point } from "../model/recording";
import { download } from "./download";

interface Props {
  name: string;
  title: string;
  leastZoom: number;
  draw(pen: Pen, size: Point, camera: Camera): Spot[];
  explain(target: Target): string;
  onPick(target: Target | undefined): void;
  children?: ComponentChildren;
}

export function Picture({ name, title, leastZoom, draw, explain, onPick, children }: Props) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const camera = useRef<Camera>({ zoom: 1, x: 0, y: 0 }).current;
  const spots = useRef<Spot[]>([]);
  const dragged = useRef(0);
  const [size, setSize] = useState<Point>([0, 0]);

  const drawWith = (pen: Pen) => {
    spots.current = draw(pen, size, camera);
  };
  const paint = () => {
    const context = canvas.current?.getContext("2d", { alpha: false });
    if (!context || size[0] === 0) return;
    const [width, height] = size.map((side) => Math.round(side * devicePixelRatio));
    if (context.canvas.width !== width || context.canvas.height !== height) {
      Object.assign(context.canvas, { width, height });
    }
    drawWith(new CanvasPen(context, devicePixelRatio));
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

  return (
    <section class={`picture ${name}`} aria-label={title}>
      <div class="bar">
        <h2>{title}</h2>
        {children}
        <span class="tools">
          <button type="button" aria-label="Zoom out" onClick={() => zoom(1 / 1.5)}>
            −
          </button>
          <button type="button" aria-label="Zoom in" onClick={() => zoom(1.5)}>
            +
          </button>
          <button
            type="button"
            title="Save this picture"
            onClick={() => download(`${name}.svg`, "image/svg+xml", toSvg(size, drawWith))}
          >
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
            dragged.current = 0;
            event.currentTarget.setPointerCapture(event.pointerId);
          }}
          onPointerMove={(event) => {
            if (event.buttons) {
              dragged.current += Math.hypot(event.movementX, event.movementY);
              return scroll(-event.movementX, -event.movementY);
            }
            const target = pointedAt(event);
            event.currentTarget.title = target ? explain(target) : "";
            event.currentTarget.style.cursor = target ? "pointer" : "";
          }}
          onClick={(event) => dragged.current < 5 && onPick(pointedAt(event))}
        />
      </div>
    </section>
  );
}
