/** The tree as a map, which says as much as fits. `st_notebook/render/rails.py` lays it out. */

import type { Ballot } from "./choices";
import { arrange, clamp, h } from "./dom";
import { formsOf, type Interest, type Wish, wishesFor } from "./interest";
import type { Habits, Row } from "./model";
import { RowView } from "./rows";

const LINE = 22; // pixels, as in map.css
const COLUMN = 380;

/** The largest number above `low`, and up to `high`, that passes; or else `low`. */
function largest(low: number, high: number, passes: (count: number) => boolean): number {
  if (low >= high) return low;
  const middle = Math.ceil((low + high) / 2);
  return passes(middle) ? largest(middle, high, passes) : largest(low, middle - 1, passes);
}

export class TreeMap {
  private list = h("div", { class: "stn-stops" });
  readonly el = h("div", { class: "stn-map", tabindex: "-1" }, this.list);
  private views = new Map<string, RowView>();
  private rows: Row[] = [];
  private interest?: Interest;
  private fitted = "";
  private isWhole = false; // every wish is granted

  constructor(
    private habits: Habits,
    private room: () => number,
    activate: (ref: string) => void,
  ) {
    this.el.onclick = (event) => {
      const target = event.target as Element;
      if (!target.isConnected || target.closest(".stn-slot")) return;
      activate(target.closest<HTMLElement>("[data-ref]")?.dataset.ref ?? "");
    };
  }

  draw(rows: Row[], ballots: Ballot[], interest: Interest): void {
    this.views = new Map(rows.map((row) => [row.ref, this.views.get(row.ref) ?? new RowView(row)]));
    const slotted = new Map(ballots.map((ballot) => [ballot.question.ref, ballot.el]));
    for (const row of rows) {
      const [view, ballot] = [this.views.get(row.ref), slotted.get(row.ref)];
      view?.draw(row);
      if (view) arrange(view.slot, ballot ? [ballot] : []);
    }
    arrange(
      this.list,
      [...this.views.values()].map((view) => view.el),
    );
    [this.rows, this.interest] = [rows, interest];
    const { centre, isSelected, matches } = interest;
    const state = [
      rows,
      ballots.map((b) => b.question),
      centre,
      isSelected,
      [...matches],
      this.room(),
      this.el.offsetWidth,
    ];
    if (this.fitted !== JSON.stringify(state)) this.fitToRoom();
    this.fitted = JSON.stringify(state);
  }

  mark(selected: string, matches: Set<string>): void {
    for (const node of this.list.querySelectorAll<HTMLElement>("[data-ref], [data-option]")) {
      const ref = node.dataset.ref ?? node.dataset.option ?? "";
      node.classList.toggle("stn-selected", ref === selected);
      node.classList.toggle("stn-match", matches.has(ref));
      node.classList.toggle("stn-here", ref === this.interest?.centre);
    }
  }

  /** More detail takes more screens, and the map scrolls. */
  zoom(factor: number): void {
    if (factor > 1 && this.isWhole) return;
    this.habits.screens = Math.max(this.habits.screens * factor ** 3, 1);
    this.fitToRoom();
  }

  fit(): void {
    this.habits.screens = 1;
    this.fitToRoom();
  }

  pan(_: number, dy: number): void {
    this.el.scrollTop -= dy;
  }

  /** A wide map goes on in a second column, if that is what it takes to label its forks. */
  private fitToRoom(): void {
    const { rows, interest } = this;
    if (!interest || !this.el.offsetWidth) return;
    this.el.style.maxHeight = `${this.room()}px`;
    const { wishes, least, enough } = wishesFor(rows, interest);
    const most = this.habits.screens > 1 ? 1 : Math.floor(this.el.offsetWidth / COLUMN);
    const forks = wishes.slice(0, enough);
    const isCrowded = most > 1 && !(this.mayFit(forks, 1) && this.fits(forks, 1));
    const columns = isCrowded ? most : 1;
    // Text wraps as the browser sees fit, so a guess must be laid out, which is slow. Sums come
    // first, and the answer is seldom far below what they allow.
    let high = largest(least, wishes.length, (n) => this.mayFit(wishes.slice(0, n), columns));
    const fits = (count: number) => this.fits(wishes.slice(0, count), columns);
    let low = high;
    for (let stride = 1; low > least && !fits(low); stride *= 3)
      [low, high] = [Math.max(low - stride, least), low - 1];
    const granted = largest(low, high, fits);
    fits(granted);
    this.isWhole = granted === wishes.length;
    this.reveal(interest.centre);
  }

  private get allowed(): number {
    return this.room() * this.habits.screens;
  }

  /** The height of a row that has no words. */
  private thin(columns: number): number {
    const shown = formsOf(this.rows, []).filter(([form]) => form !== "closed").length;
    return clamp(Math.floor((this.allowed * columns * 0.35) / shown), 2, 6);
  }

  /** Whether it would fit if no text wrapped. */
  private mayFit(wishes: Wish[], columns: number): boolean {
    const thin = this.thin(columns);
    const heights: Record<string, number> = { closed: 0, thin, run: thin, counted: thin };
    const total = formsOf(this.rows, wishes).reduce((sum, [f]) => sum + (heights[f] ?? LINE), 0);
    return total <= this.allowed * columns;
  }

  /** Draws the map with these wishes granted. */
  private fits(wishes: Wish[], columns: number): boolean {
    const { rows, list } = this;
    const lanes = Math.max(0, ...rows.map((row) => row.lane)) + 1;
    const sizes = {
      thin: this.thin(columns),
      lane: clamp((this.el.offsetWidth * 0.3) / columns / lanes, 1, 16),
    };
    for (const [name, size] of Object.entries(sizes))
      list.style.setProperty(`--${name}`, `${size}px`);
    list.style.columnCount = columns > 1 ? String(columns) : "";
    const views = [...this.views.values()];
    for (const [at, form] of formsOf(rows, wishes).entries()) views[at]?.shape(...form);
    return list.offsetHeight <= this.allowed;
  }

  private reveal(ref: string): void {
    const { el } = this;
    const row = this.views.get(ref)?.el;
    if (!row) return;
    const lowest = row.offsetTop + row.offsetHeight - el.clientHeight + LINE;
    el.scrollTop = Math.min(Math.max(el.scrollTop, lowest), row.offsetTop - LINE);
  }
}
