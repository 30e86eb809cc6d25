// Drawing a network with the mouse.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { distance } from "../draw/shapes";
import type { Point } from "../model/recording";
import type { Drawing } from "./api";

const [WIDTH, HEIGHT, RADIUS] = [720, 420, 18];

function withoutNode({ points, links }: Drawing, node: number): Drawing {
  const renumber = (end: number) => end - Number(end > node);
  return {
    points: points.toSpliced(node, 1),
    links: links.filter((link) => !link.includes(node)).map(([a, b]) => [renumber(a), renumber(b)]),
  };
}

function withLinkToggled({ points, links }: Drawing, a: number, b: number): Drawing {
  const others = links.filter((link) => !(link.includes(a) && link.includes(b)));
  return { points, links: others.length < links.length ? others : [...links, [a, b]] };
}

export function Sketch({ from, onClose }: { from?: Drawing; onClose(drawing?: Drawing): void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const [drawing, setDrawing] = useState<Drawing>(from ?? { points: [], links: [] });
  const [held, setHeld] = useState<number>();
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const { points, links } = drawing;

  const press = (at: Point) => {
    const node = points.findIndex((point) => distance(point, at) < 1.5 * RADIUS);
    if (node < 0) {
      const grown = { points: [...points, at], links };
      setDrawing(held === undefined ? grown : withLinkToggled(grown, held, points.length));
    } else if (held !== undefined && held !== node) {
      setDrawing(withLinkToggled(drawing, held, node));
    }
    setHeld(held === undefined && node >= 0 ? node : undefined);
  };
  const remove = () => {
    if (held !== undefined) setDrawing(withoutNode(drawing, held));
    setHeld(undefined);
  };
  return (
    <dialog ref={dialog} onClose={() => onClose()}>
      <h2>Draw a network</h2>
      <p class="muted">Click to add a node. Click two nodes in turn to link or unlink them.</p>
      <svg
        class="sketch"
        width={WIDTH}
        height={HEIGHT}
        role="img"
        aria-label="Drawing"
        onPointerDown={(event) => press([event.offsetX, event.offsetY])}
      >
        {links.map(([a, b]) => (
          <line
            key={`${a} ${b}`}
            x1={points[a][0]}
            y1={points[a][1]}
            x2={points[b][0]}
            y2={points[b][1]}
          />
        ))}
        {points.map(([x, y], node) => (
          <g key={`${x} ${y}`} class={node === held ? "held" : ""}>
            <circle cx={x} cy={y} r={RADIUS} />
            <text x={x} y={y + 5}>
              {node + 1}
            </text>
          </g>
        ))}
      </svg>
      <div class="row">
        <button
          type="button"
          class="primary"
          disabled={points.length === 0}
          onClick={() => onClose(drawing)}
        >
          Use this network
        </button>
        <button type="button" disabled={held === undefined} onClick={remove}>
          Remove node
        </button>
        <button type="button" onClick={() => onClose()}>
          Cancel
        </button>
      </div>
    </dialog>
  );
}
