/** The workbench with no Jupyter: it stands in for the widget's model, over a stream and POSTs. */

import type { RenderProps } from "@anywidget/types";
import type { Panel } from "./model";
import widget from "./widget";

type Listener = (...given: unknown[]) => void;
const LOST = "st-notebook watch has ended. Start it again, and open the address that it prints.";

const state: Record<string, unknown> = { _tree: {}, _words: [] };
const listeners = new Map<string, Listener[]>();
let tab = "";
let sending: Promise<unknown> = Promise.resolve();

function emit(name: string, ...given: unknown[]): void {
  for (const listener of listeners.get(name) ?? []) listener(...given);
}

const model = {
  get: (name: string) => state[name],
  on: (name: string, listener: Listener) =>
    listeners.set(name, [...(listeners.get(name) ?? []), listener]),
  send(message: { id: string }): void {
    const post = async () => {
      const options = { method: "POST", body: JSON.stringify(message) };
      const sent = await fetch(`do${location.search}&tab=${tab}`, options).catch(() => null);
      if (!sent?.ok) emit("msg:custom", { id: message.id, error: LOST }, []);
    };
    sending = sending.then(post); // one at a time, so that they arrive in order
  },
};

function show(name: string, value: unknown): void {
  state[name] = value;
  emit(`change:${name}`);
}

function bytesOf(base64: string): DataView {
  return new DataView(Uint8Array.from(atob(base64), (c) => c.charCodeAt(0)).buffer);
}

const dark = matchMedia("(prefers-color-scheme: dark)");
const follow = () =>
  document.documentElement.setAttribute("theme", dark.matches ? "dark" : "light");
dark.onchange = follow;
follow();
widget().render({ model, el: document.querySelector("main") } as unknown as RenderProps);

const frames = new EventSource(`frames${location.search}`);
frames.onmessage = ({ data }) => {
  const frame = JSON.parse(data);
  tab = frame.tab ?? tab;
  if (frame.panel) {
    show("_panel", frame.panel);
    show("_tree", frame.tree);
    const waiting = (frame.panel as Panel).agent?.inbox.filter(
      ({ isGone }: { isGone: boolean }) => !isGone,
    ).length;
    document.title = waiting ? `(${waiting}) Waiting for your pick` : "Agents";
  }
  if (frame.reply) emit("msg:custom", frame.reply, frame.files.map(bytesOf));
};
frames.onerror = () => {
  const panel = state._panel as Panel | undefined;
  document.title = "No longer watching";
  if (panel) show("_panel", { ...panel, agent: { ...panel.agent, watching: false, next: null } });
};
