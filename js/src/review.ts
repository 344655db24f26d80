/** A review's live view: try a finding, and accept it. See `review.py`. */

import type { AnyModel, RenderProps } from "@anywidget/types";
import { guardAgainstDoubleClicks } from "./clicks";
import { arrange, button, fill, h, whenChanged } from "./dom";
import { shareKeysWithJupyter } from "./keys";
import { Kernel, type Model } from "./model";

type Command = "try" | "stop" | "accept" | "again" | "back";

/** The kernel builds its HTML, with all of the model's text escaped. */
interface Panel {
  head: string;
  cards: [name: string, html: string, commands: Command[]][];
}

const BUTTONS: Record<Command, [label: string, kind: string, advice: string]> = {
  try: [
    "Try it",
    "stn-primary",
    "Runs the notebook with each option. It can read your files, but has no keys or network.",
  ],
  stop: ["Stop", "stn-quiet", ""],
  accept: ["Accept", "stn-primary", "Writes the question and its pick, and rewrites the cell."],
  again: ["Run again", "stn-primary", "Restarts the kernel, and runs all cells."],
  back: ["Take back", "stn-quiet", ""],
};

class Card {
  private body = h("div", { class: "stn-rv" });
  private actions = h("div", { class: "stn-row" });
  private notice = h("p", { class: "stn-problem", role: "status" });
  private pasting = h("div", { class: "stn-rv" });
  readonly el = h(
    "article",
    { class: "stn-finding", tabindex: "-1" },
    this.body,
    this.actions,
    this.notice,
    this.pasting,
  );
  private kernel: Kernel;

  constructor(
    model: Model,
    private name: string,
  ) {
    this.kernel = new Kernel(model, this.el, (message) => {
      this.notice.textContent = message;
    });
  }

  draw = whenChanged(([html, commands]: [string, Command[]]) => {
    const hadFocus = this.el.contains(document.activeElement);
    this.body.innerHTML = html;
    fill(
      this.actions,
      ...commands.flatMap((command) => {
        const [label, kind, advice] = BUTTONS[command];
        return [button(label, () => this.send(command), kind), h("small", {}, advice)];
      }),
    );
    // Not its next button: a second Enter must not accept what has only just been shown.
    if (hadFocus) this.el.focus({ preventScroll: true });
  });

  private async send(command: Command): Promise<void> {
    const { kernel, name } = this;
    if (command === "again") return kernel.companion?.runAgain();
    if (command !== "accept" || kernel.companion) {
      await kernel.decide(command, { name });
      return;
    }
    const cells = await kernel.ask<string[]>(command, { name });
    const advice = "No cell can be written here. Paste these, in place of the last one's old form:";
    if (cells) fill(this.pasting, h("p", {}, advice), ...cells.map((cell) => h("pre", {}, cell)));
  }
}

export default {
  render({ model, el }: RenderProps) {
    guardAgainstDoubleClicks();
    shareKeysWithJupyter();
    const head = h("div", { class: "stn-rv" });
    const root = h("section", { class: "stn stn-review", "aria-label": "Review" });
    const cards = new Map<string, Card>();
    const drawHead = whenChanged((html: string) => {
      head.innerHTML = html;
    });
    const draw = () => {
      const panel = (model as unknown as AnyModel<{ _panel: Panel }>).get("_panel");
      drawHead(panel.head);
      for (const [name, html, commands] of panel.cards) {
        if (!cards.has(name)) cards.set(name, new Card(model as unknown as Model, name));
        cards.get(name)?.draw([html, commands]);
      }
      arrange(root, [head, ...[...cards.values()].map((card) => card.el)]);
    };
    draw();
    model.on("change:_panel", draw);
    fill(el, root);
  },
};
