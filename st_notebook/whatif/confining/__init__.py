"""Keeps a road from changing the user's files, and from using the network.

This guards against accidents in one's own code. It is no defence against code that means harm.

**On Linux** a road runs in the notebook's own folder, and Landlock lets it write nowhere. Seccomp
hands each of its system calls that names a path to the supervisor, whether Python, a native library
or a child process made it. There the road has a `Layer`: what it has changed, kept in a temporary
folder. Say that it runs `df.to_parquet("out.parquet")`, and that the file exists:

    openat("out.parquet", O_WRONLY | O_TRUNC)   the supervisor makes a private file, and opens that
    newfstatat("/home/me/out.parquet")          the layer has this path, so the supervisor answers
    openat("data.csv", O_RDONLY)                the layer has nothing here, so the kernel goes on

A fork of a road gets a copy of its layer. It doesn't own the files in it, and copies one to write.

**Elsewhere** a road runs in a copy of its folder, and an audit hook stops what Python can see.

    linux.py        the road's side: Landlock, and the seccomp filter
    listener.py     the supervisor's side: receiving a call, and answering it
    calls.py        what each system call comes to
    layer.py        one road's changes
    elsewhere.py    the copy, and the audit hook
    sealing.py      the far stricter terms on which a model's test runs
"""
