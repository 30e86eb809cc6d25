// The whole page for one run.

import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { Axis, type AxisName } from "../draw/axis";
import { layOut } from "../draw/layout";
import { drawNetwork } from "../draw/network";
import type { Scene, Target } from "../draw/scene";
import { drawSpaceTime } from "../draw/spacetime";
import { DARK, LIGHT, Palette } from "../draw/theme";
import { warmUp } from "../draw/warmup";
import { Causality } from "../model/causality";
import { colourings } from "../model/colouring";
import type { Run } from "../model/run";
import { spell } from "../model/values";
import { describe } from "../model/words";
import { Controls } from "./Controls";
import { Counters, Properties } from "./Counters";
import { SPEEDS, useClock } from "./clock";
import { Heading } from "./Heading";
import { NodeState, Step } from "./Inspector";
import { useKeys } from "./keys";
import { Notices, violations } from "./Notices";
import { Picture } from "./Picture";

/** What the studio adds to the page. */
export interface Live {
  heading: ComponentChildren;
  notices: ComponentChildren;
  panel(cursor: number, node: number | null): ComponentChildren;
  /** Makes some move, or says that none is left. */
  prolong(): boolean;
  deliver(message: number): void;
}

export function Player({ run, live }: { run: Run; live?: Live }) {
  const length = run.events.length;
  const opensAtEnd = live || (run.reachesEnd && violations(run).length > 0);
  const clock = useClock(run, opensAtEnd ? length : 0, live?.prolong);
  const { cursor, position } = clock;

  const [isDark, setDark] = useState(() => matchMedia("(prefers-color-scheme: dark)").matches);
  const [hidden, setHidden] = useState<ReadonlySet<string>>(new Set());
  const [pickedNode, setNode] = useState<number | null>(null);
  const [showsCone, setShowsCone] = useState(false);
  const [colouredBy, setColouredBy] = useState("");
  const [pickedAxis, setAxis] = useState<AxisName>();

  const theme = isDark ? DARK : LIGHT;
  useLayoutEffect(() => {
    document.documentElement.style.colorScheme = theme.name;
  }, [theme]);
  const layout = useMemo(() => layOut(run.recording.network), [run]);
  const causality = useMemo(() => new Causality(run), [run]);
  const choices = useMemo(() => colourings(run), [run]);
  const axes: AxisName[] = ["steps", "Lamport time", ...(run.isTimed ? ["time" as const] : [])];
  const axisName =
    pickedAxis ?? (run.ids.length > 24 && run.loop === null ? "Lamport time" : "steps");
  const axis = useMemo(() => new Axis(axisName, run, causality), [axisName, run]);
  const cone = useMemo(
    () => (showsCone && cursor > 0 ? causality.cone(cursor - 1) : null),
    [run, cursor, showsCone],
  );
  const colouring = choices.find(({ name }) => name === colouredBy) ?? choices[0];
  const node = pickedNode !== null && pickedNode < run.ids.length ? pickedNode : null;
  const inspected = node ?? run.events.nodes[cursor - 1] ?? 0;
  const scene: Scene = { run, position, theme, colouring, hidden, node };
  const palette = new Palette(scene);
  useLayoutEffect(() => warmUp(scene, layout, axis, causality), []);

  const toggle = (kind: string) => {
    const next = new Set(hidden);
    if (!next.delete(kind)) next.add(kind);
    setHidden(next);
  };
  const pick = (target?: Target) => {
    if (target && "message" in target) return cursor === length && live?.deliver(target.message);
    setNode(target && "node" in target ? target.node : null);
    setShowsCone(target !== undefined && "event" in target);
    if (target && "event" in target) clock.seek(target.event + 1);
  };
  const explain = (target: Target) => {
    if ("event" in target) return describe(run, run.events.get(target.event));
    if ("node" in target)
      return run.recording.network.labels?.[target.node] ?? run.ids[target.node];
    const message = run.byNumber.get(target.message);
    return message
      ? `${spell(message)} from ${run.ids[message.from]} to ${run.ids[message.to]}`
      : "";
  };
  const changeSpeed = (by: number) => () =>
    clock.setSpeed(SPEEDS[SPEEDS.indexOf(clock.speed) + by] ?? clock.speed);
  useKeys({
    " ": clock.toggle,
    ArrowLeft: (event) => clock.step(event.shiftKey ? -10 : -1),
    ArrowRight: (event) => clock.step(event.shiftKey ? 10 : 1),
    PageUp: () => clock.step(-Math.ceil(length / 10)),
    PageDown: () => clock.step(Math.ceil(length / 10)),
    Home: () => clock.seek(0),
    End: () => clock.seek(length),
    "-": changeSpeed(-1),
    "+": changeSpeed(1),
    "=": changeSpeed(1),
    c: () => setShowsCone(!showsCone),
    "[": () => setNode((inspected + run.ids.length - 1) % run.ids.length),
    "]": () => setNode((inspected + 1) % run.ids.length),
    Escape: () => pick(),
    ...Object.fromEntries(
      run.kinds.slice(0, 9).map((kind, index) => [index + 1, () => toggle(kind)]),
    ),
  });

  const shared = { explain, onPick: pick };
  const inspector = (
    <>
      <Step run={run} cursor={cursor} causality={causality} isLive={live !== undefined} />
      <NodeState run={run} cursor={cursor} node={inspected} />
    </>
  );
  return (
    <>
      <Heading run={run} onTheme={() => setDark(!isDark)}>
        {live?.heading}
      </Heading>
      {live?.notices}
      <Notices run={run} isLive={live !== undefined} />
      <main>
        <Picture
          name="network"
          title="Network"
          leastZoom={1}
          draw={(...view) => drawNetwork(...view, scene, layout)}
          {...shared}
        >
          <select
            aria-label="Colour by"
            value={colouring.name}
            onChange={(event) => setColouredBy(event.currentTarget.value)}
          >
            {choices.map(({ name }) => (
              <option key={name}>{name}</option>
            ))}
          </select>
          <span class="legend">
            {colouring.classes.map((name) => (
              <span key={name}>
                <i style={{ background: palette.ofClass(name) }} />
                {name}
              </span>
            ))}
          </span>
        </Picture>
        <aside>{live ? live.panel(cursor, node) : inspector}</aside>
        <aside>
          {live && inspector}
          <Counters scene={scene} cursor={cursor} onToggle={toggle} />
          <Properties run={run} />
        </aside>
        <Picture
          name="space-time"
          title="Space and time"
          leastZoom={0.1}
          draw={(...view) => drawSpaceTime(...view, scene, axis, cone)}
          {...shared}
        >
          <select
            aria-label="Axis"
            value={axisName}
            onChange={(event) => setAxis(event.currentTarget.value as AxisName)}
          >
            {axes.map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
          <label>
            <input type="checkbox" checked={showsCone} onChange={() => setShowsCone(!showsCone)} />{" "}
            causality
          </label>
          {showsCone && (
            <span class="legend">
              <span>
                <i style={{ background: theme.past }} />
                past
              </span>
              <span>
                <i style={{ background: theme.future }} />
                future
              </span>
              <span>
                <i />
                concurrent
              </span>
            </span>
          )}
        </Picture>
      </main>
      <Controls run={run} clock={clock} />
    </>
  );
}
