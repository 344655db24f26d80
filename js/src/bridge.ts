/** How a workbench and the companion find each other, and what they can ask. Both import this. */

export const CALL = "st-notebook-companion";
export const DOCK = "stn-dock"; // the side panel's class

/** `st_notebook/page/edits.py` makes these. No source deletes the cell. */
export interface Edit {
  cell: string;
  source: string | null;
  was: string | null;
  after: string | null;
  before: string | null;
  run: boolean;
}

export interface Companion {
  /** Each code cell's id, with its text if that holds one of our magics, or reads a pick. */
  cells(): [id: string, source: string][];
  /** Resolves when the cells have run. Rejects, having changed nothing, if one has been edited. */
  apply(edits: Edit[]): Promise<void>;
  /** What Shift+Enter would do, were the focus not in the workbench. */
  goOn(): void;
  /** Starts a cell with this line, below the cell `after`, and puts the cursor in its body. */
  compose(line: string, after: string): Promise<void>;
  /** Scrolls to a cell, and makes it the active one. The focus stays where it is. */
  reveal(cell: string): void;
  /** Restarts the kernel, and runs every cell. */
  runAgain(): Promise<void>;
  interrupt(): void;
  setDocked(docked: boolean): void;
}

/** The companion of the notebook that `element` is in, if it has one. */
export function companionOf(element: Element): Companion | undefined {
  const detail: { companion?: Companion } = {};
  element.dispatchEvent(new CustomEvent(CALL, { bubbles: true, detail }));
  return detail.companion;
}
