"""A program that draws a PNG: JSON of the DOT source and its loose edges in, the picture out.

Graphviz can't be interrupted, but a process can. This one is run by its path, so that it starts
without importing the package.
"""

import json
import sys

import pygraphviz


def main() -> None:
    source, loose = json.load(sys.stdin)
    graph = pygraphviz.AGraph(string=source)
    graph.layout("dot")
    for tail, head, style in loose:
        graph.add_edge(tail, head, **style)
    sys.stdout.buffer.write(graph.draw(format="png"))


if __name__ == "__main__":
    main()
