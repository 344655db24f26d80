/** The title, search, zoom, undo and downloads. */

import { repeating } from "./clicks";
import { button, fill, glyph, h, icon, whenChanged } from "./dom";
import type { Agents, Kernel } from "./model";
import type { Stage } from "./stage";

const FORMATS = {
  json: "Session",
  md: "Decision record",
  html: "Page to browse",
  svg: "Picture",
  png: "Picture",
  dot: "Graphviz",
  mmd: "Mermaid",
  ipynb: "Notebook",
  jsonl: "Tool calls",
};

export class Toolbar {
  readonly el: HTMLElement;
  private title = h("span", { class: "stn-title stn-grow" });
  private query = h("input", { type: "search", placeholder: "Search", "aria-label": "Search" });
  private count = h("small", { role: "status" });
  private cards = icon("cards", "Show as cards", () => this.stage.switchView());
  private undo = icon("undo", "Undo", () => this.kernel.decide("undo"));
  private redo = icon("redo", "Redo", () => this.kernel.decide("redo"));
  private dock = button("", () => this.kernel.companion?.setDocked(!this.stage.isDocked));
  private found = { query: "", refs: [] as string[], count: 0 };
  private at = -1;
  private timer = 0;
  // The inbox may be below the fold.
  private waiting = button(
    "",
    () => this.kernel.ask("switch", { id: this.others[0]?.id, pin: false }),
    "stn-waiting",
  );

  constructor(
    private kernel: Kernel,
    private stage: Stage,
  ) {
    this.query.oninput = () => this.searchSoon();
    this.query.onkeydown = (event) => {
      if (event.key !== "Enter" || event.isComposing) return;
      clearTimeout(this.timer);
      void this.next(event.shiftKey ? -1 : 1);
    };
    const zoomOut = icon("minus", "Zoom out", () => stage.shown.zoom(0.8));
    const zoomIn = icon("plus", "Zoom in", () => stage.shown.zoom(1.25));
    const tools = h(
      "span",
      { class: "stn-tools" },
      repeating(zoomOut, 2),
      repeating(zoomIn, 2),
      icon("fit", "Fit", () => stage.shown.fit()),
      this.cards,
      repeating(this.undo, 3),
      repeating(this.redo, 3),
      h("span", { class: "stn-menu", title: "Download" }, glyph("save"), this.menu()),
      this.dock,
    );
    const search = h("span", { class: "stn-search" }, glyph("search"), this.query);
    this.el = h(
      "div",
      { class: "stn-bar stn-top" },
      this.title,
      this.waiting,
      this.count,
      search,
      tools,
    );
  }

  update(): void {
    const { title, size, step, steps, session, canRedo, agent } = this.kernel.panel;
    this.follow([session, step, steps]);
    const others = this.others.length;
    this.waiting.hidden = !others;
    this.waiting.textContent = `${others} more waiting`;
    fill(this.title, title && h("b", { dir: "auto" }, title), h("small", {}, size));
    this.cards.ariaPressed = String(this.stage.showsCards);
    this.undo.disabled = step !== null;
    this.redo.disabled = step !== null || !canRedo;
    const { isDocked } = this.stage;
    this.dock.hidden = !this.kernel.companion || Boolean(agent && !isDocked);
    this.dock.className = `stn-quiet stn-docker ${isDocked ? "stn-icon" : ""}`;
    this.dock.ariaLabel = isDocked ? "Close the dock" : "Dock";
    this.dock.title = isDocked ? "Put it back under the cell" : "Keep it beside the page";
    if (!this.dock.firstChild) fill(this.dock, glyph("dock"), h("span", {}, "Dock"));
  }

  private get others(): Agents["inbox"] {
    const { agent, session } = this.kernel.panel;
    return agent?.watching ? agent.inbox.filter(({ id, isGone }) => id !== session && !isGone) : [];
  }

  /** What was found is of the tree as it was. */
  private follow = whenChanged((_: unknown) => {
    if (this.query.value.trim()) this.searchSoon();
  });

  private searchSoon(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.search(), 200);
  }

  private async search(): Promise<void> {
    const query = this.query.value.trim();
    const found = await this.kernel.ask<{ refs: string[]; count: number }>("search", { query });
    if (!found || query !== this.query.value.trim()) return;
    if (query !== this.found.query || found.count !== this.found.count) this.at = -1;
    this.found = { query, ...found };
    this.count.textContent = query && `${found.count.toLocaleString("en")} found`;
    this.stage.matches = new Set(found.refs);
    this.stage.update();
  }

  private async next(by: number): Promise<void> {
    await this.search();
    const { refs, count } = this.found;
    if (!refs.length) return;
    this.at = (Math.max(this.at + by, -1) + refs.length) % refs.length;
    this.count.textContent = `${this.at + 1} of ${count.toLocaleString("en")}`;
    await this.stage.select(refs[this.at] ?? "");
  }

  private menu(): HTMLElement {
    const options = Object.entries(FORMATS).map(([value, label]) =>
      h("option", { value }, `${label} (.${value})`),
    );
    const first = h("option", { value: "" }, "Download");
    const menu = h("select", { "aria-label": "Download" }, first, ...options);
    // On some systems an arrow key would choose the first format, in place of opening the list.
    menu.onkeydown = (event) => {
      if (!event.key.startsWith("Arrow")) return;
      event.preventDefault();
      menu.showPicker();
    };
    menu.onchange = async () => {
      const extension = `.${menu.value}`;
      menu.value = "";
      const content = await this.kernel.ask<DataView<ArrayBuffer>>("download", { extension });
      if (!content) return;
      const href = URL.createObjectURL(new Blob([content]));
      h("a", { href, download: (this.kernel.panel.title || "thoughts") + extension }).click();
      setTimeout(() => URL.revokeObjectURL(href), 10_000);
    };
    return menu;
  }
}
