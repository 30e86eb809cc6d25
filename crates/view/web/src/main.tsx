import { render } from "preact";
import type { Recording } from "./model/recording";
import { Run } from "./model/run";
import { shortName } from "./model/values";
import { Player } from "./player/Player";
import type { Menu } from "./studio/api";
import { Studio } from "./studio/Studio";
import "./page.css";
import "./studio/studio.css";

const data: { recording: Recording } | { studio: Menu } = JSON.parse(
  document.getElementById("data")?.textContent ?? "",
);
const root = document.getElementById("page") as HTMLElement;
if ("studio" in data) {
  document.title = "Jeton studio";
  render(<Studio menu={data.studio} />, root);
} else {
  document.title = `${shortName(data.recording.algorithm)} · Jeton`;
  render(<Player run={new Run(data.recording)} />, root);
}
