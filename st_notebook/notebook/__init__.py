"""The notebook's front door: magics, outputs and the workbench."""
