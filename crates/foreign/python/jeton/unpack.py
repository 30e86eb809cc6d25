"""The beginning of every file that `pack.py` writes. It runs in the process that Jeton starts."""


def unpack(module: dict[str, object], path: list[str], pickles: bytes) -> None:
    """Fills `module` as if the user's classes and functions had been written in it."""
    import io
    import linecache
    import os
    import pickle
    import sys
    from types import FunctionType

    sys.path += [entry for entry in path if entry not in sys.path]
    sys.modules["jeton.node"] = sys.modules["jeton"]
    load = pickle.Unpickler(io.BytesIO(pickles)).load
    for owner, name, value in iter(load, None):
        if owner is None:
            while name in module:
                name += "_"
            module[name] = value
        else:
            (owner.__globals__ if isinstance(owner, FunctionType) else vars(owner))[name] = value
    classes, functions, cells = load()
    for file, lines in cells.items():
        linecache.cache[file] = (0, None, lines, file)

    # Jeton takes the classes of messages from this module, and watches the globals of each module
    # that lies beside it.
    for cls in classes:
        cls.__module__ = module["__name__"]
    module["the classes"] = tuple(classes)
    folder = os.path.dirname(os.path.abspath(str(module["__file__"])))
    for function in functions:
        function.__module__ = function.__globals__["__name__"] = module["__name__"]
        holder = type("Module", (), {"__name__": module["__name__"]})()
        holder.__dict__ = function.__globals__
        holder.__file__ = os.path.join(folder, f"{module['__name__']}.py")
        sys.modules[f"globals at {id(function.__globals__)}"] = holder
