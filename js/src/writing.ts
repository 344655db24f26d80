/** Buttons that start a new cell from a node, so that a person types only prose. */

import { arrange, button, h } from "./dom";
import type { Kernel } from "./model";
import type { Stage } from "./stage";

const WAYS: Record<string, [label: string, help: string]> = {
  continue: ["Continue", "Write the next thought"],
  ask: ["Ask", "Write a question, and under it a list of options"],
  branch: ["Branch", "Start another line here"],
  revise: ["Revise", "Correct this thought, and keep it on the record"],
  merge: ["Merge", "Join the open lines"],
  conclude: ["Conclude", "Write the conclusion"],
};

export class WritingBar {
  readonly el = h("div", { class: "stn-bar stn-writing", role: "group" });
  private from = h("small");
  private buttons = new Map<string, HTMLElement>();

  constructor(
    private kernel: Kernel,
    private stage: Stage,
  ) {
    for (const [way, [label, title]] of Object.entries(WAYS)) {
      this.buttons.set(
        way,
        Object.assign(
          button(label, () => this.write(way)),
          { title },
        ),
      );
    }
  }

  update(): void {
    const { writing } = this.kernel.panel;
    this.el.hidden = !writing;
    if (!writing) return;
    this.from.textContent = writing.ref ? `From ${writing.ref}` : "To begin";
    this.el.ariaLabel = `Write a cell: ${this.from.textContent}`;
    arrange(this.el, [this.from, ...writing.ways.flatMap((way) => this.buttons.get(way) ?? [])]);
  }

  private async write(way: string): Promise<void> {
    const { kernel } = this;
    await this.stage.settled; // a selection may still be on its way
    await startCell(kernel, "write", { ref: kernel.panel.writing?.ref, way });
    if (way === "ask" && kernel.companion)
      kernel.tell("Write the question, then each option on a line that starts with “- ”.");
  }
}

/** Puts what the kernel gives into a new cell, or else on the clipboard. It is not run. */
export async function startCell(kernel: Kernel, command: string, args: object): Promise<void> {
  const { companion } = kernel;
  const cell = await kernel.consult<{ line: string; after: string }>(command, args);
  if (!cell) return;
  if (companion) return companion.compose(cell.line, cell.after);
  const isCode = cell.line.includes("\n");
  try {
    await navigator.clipboard.writeText(`${cell.line}\n`);
    if (isCode) kernel.tell("Copied the code. Paste it into a new cell.");
    else kernel.tell(`Copied ${cell.line}. Paste it into a new cell, and write under it.`);
  } catch {
    kernel.tell(`This page may not use the clipboard. Start a cell with: ${cell.line}`, true);
  }
}
