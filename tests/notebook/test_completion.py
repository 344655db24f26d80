"""Tab, as a real kernel answers it."""

import IPython


def test_tab_completes_flags_verbs_names_labels_and_variables(kernel):
    kernel.run("results = {}")
    kernel.run("%%think --delegate --name where\nWhere?\n- Network\n- Slow disk")
    kernel.run("%%think --branch garbage --from 1a\nGC?")
    endings = ["", '."slow disk"', ".network"]
    wanted = {
        "%%think --de": ["%%think --delegate"],
        "%%think --done su": ["%%think --done sufficient"],
        "%%think --revise wh": [f"%%think --revise where{end}" for end in endings],
        "%%think --merge main g": ["%%think --merge main garbage"],
        "%%think --auto --with resu": ["%%think --auto --with results"],
        "%think sc": ["%think score"],
        "%think score where resu": ["%think score where results"],
        "x = 1\n%think pick where.n": ["x = 1\n%think pick where.network"],
        "%think pick 1a --": [f"%think pick 1a --{n}" for n in ("agent", "none", "reason", "saw")],
        'x = picked("wh': ['x = picked("where'],
        "is_picked('where.S": ["is_picked('where.Slow disk"],
        "resu": ["results"],
    }
    adds_its_own = IPython.version_info < (8, 6)  # it can't be told to hold back
    for code, completed in wanted.items():
        found = kernel.complete(code)
        assert [each for each in found if each in completed or not adds_its_own] == completed
    kernel.run("%unload_ext st_notebook")
    assert "%think score" not in kernel.complete("%think sc")
