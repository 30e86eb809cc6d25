import type { Run } from "../model/run";
import { count } from "../model/values";

export function violations({ recording }: Run) {
  return recording.properties.filter(({ verdict }) => verdict === "violated");
}

/** The broken properties in words, and whatever part of the run is missing. */
export function Notices({ run, isLive }: { run: Run; isLive: boolean }) {
  const { skipped, total, loop, finish } = run.recording;
  const when =
    loop !== null
      ? `Steps ${count(loop + 1)} to ${count(total)} repeat for ever`
      : "broke" in finish
        ? `At step ${count(total)}`
        : `The run ends at step ${count(total)}`;
  return (
    <>
      {violations(run).map(({ name, statement, detail }) => (
        <p class="notice violated" role="alert" key={name}>
          <b>“{name}” is violated.</b> {when}: {detail}.{" "}
          {statement && <span class="muted">Required: {statement}</span>}
        </p>
      ))}
      {"stopped" in finish && !isLive && run.reachesEnd && (
        <p class="notice">This run stops early: {finish.stopped}.</p>
      )}
      {run.events.length < total && (
        <p class="notice">
          This page holds steps {count(skipped + 1)} to {count(skipped + run.events.length)} of{" "}
          {count(total)}. For others, use <code>jeton view TRACE --window FROM..TO</code>.
        </p>
      )}
    </>
  );
}
