codelets_dep = yoke_dep
