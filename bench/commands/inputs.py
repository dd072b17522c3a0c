"""Made-up inputs of any size. Each function writes a file in the current folder and names it."""
import itertools
import json
import random
import shutil
import sqlite3
from pathlib import Path


def write(name, text):
    Path(name).write_text(text)
    return name


def filter_spec(taps):
    """A hone.kernel whose body has about five operations a tap."""
    return write(f"filter{taps}.lua", f"""
return hone.kernel {{
  name = "filter", problem = {{ n = 4096, type = "f32" }}, range = {{ 0, "n - {taps}" }},
  args = {{ hone.output "y", hone.input "x" }},
  body = function(v, i)
    local sum = v.x[i]
    for tap = 1, {taps} do sum = sum + v.x[i + tap] * (1 / tap) end
    v.y[i] = sum
  end,
}}""")


def external_spec(configurations, lines=0):
    """A C kernel with a space of that size, a multiple of 10, and that many lines of helpers."""
    name = f"external{configurations}_{lines}"
    helpers = "".join(f"static inline int h{k}(int x) {{ return x + {k}; }}\n" for k in range(lines))
    lengths = []
    while configurations > 1:
        lengths.append(10 if configurations % 10 == 0 else configurations)
        configurations //= lengths[-1]
    names = [f"P{position}" for position in range(len(lengths))]
    step = " + ".join(f"{name} * {10 ** position}" for position, name in enumerate(names))
    write(f"{name}.c", helpers + f"""
void twice(float *y, const float *x, int n) {{
    for (int first = 0; first < n; first += 1 + {step})
        for (int i = first; i < n && i <= first + {step}; i++) y[i] = 2 * x[i];
}}""")
    lists = ", ".join(f"{name} = {set(range(length))}" for name, length in zip(names, lengths))
    return write(f"{name}.lua", f"""
return hone.external {{
  name = "twice", source = "{name}.c", problem = {{ n = 4096, type = "f32" }},
  args = {{ hone.output "y", hone.input "x", hone.scalar {{ "n", type = "i32" }} }},
  tune = {{ {lists} }},
}}""")


def recording(count):
    """A Kernel Tuner cache file; `count` is a multiple of 1,000."""
    values = {"a": range(10), "b": range(10), "c": range(10), "d": range(count // 1000)}
    noise = random.Random(count)
    cache = {}
    for point in itertools.product(*values.values()):
        time_ms = 1 + sum((value - 3) ** 2 for value in point) / 50 + noise.random()
        cache[",".join(map(str, point))] = dict(zip(values, point), time=time_ms)
    return write(f"recording{count}.json", json.dumps({
        "device_name": "made up", "kernel_name": "bowl", "problem_size": [1], "objective": "time",
        "tune_params_keys": list(values), "cache": cache,
        "tune_params": {name: list(each) for name, each in values.items()},
    }))


def pattern(length):
    return ",".join(map(str, random.Random(length).sample(range(4 * length), length)))


def spatter_file(count):
    rows = [{"pattern": f"UNIFORM:8:{stride + 1}", "count": 1024} for stride in range(count)]
    return write(f"spatter{count}.json", json.dumps(rows))


def database(seed_path, machines, sizes):
    """Copies of the one study in `seed_path`, which stays as the first machine's first size."""
    path = f"database{machines}_{sizes}.db"
    if Path(path).exists():
        return path
    shutil.copy(seed_path, path)
    db = sqlite3.connect(path)
    db.execute("CREATE TEMP TABLE copy (id, machine, size)")
    pairs = enumerate(itertools.product(range(machines), range(sizes)), start=1)
    db.executemany("INSERT INTO copy VALUES (?, ?, ?)", [(k, *pair) for k, pair in pairs][1:])
    for table, own_rows, changes in [
        ("study", "old.id = 1", {
            "id": "copy.id", "key": "key || copy.id",
            "machine": "iif(copy.machine, 'node-' || copy.machine, old.machine)",
            "problem": "json_set(problem, '$.n', json_extract(problem, '$.n') + 64 * size)"}),
        ("measurement", "study = 1", {"study": "copy.id"}),
        ("verdict", "old.id = 1", {"id": "copy.id", "study": "copy.id"}),
        ("finalist", "verdict = 1", {"verdict": "copy.id"}),
    ]:
        columns = [row[1] for row in db.execute(f"PRAGMA table_info({table})")]
        values = ", ".join(changes.get(column, f"old.{column}") for column in columns)
        source = f"copy, {table} AS old WHERE {own_rows}"
        db.execute(f"INSERT INTO {table} SELECT {values} FROM {source}")
    db.commit()
    db.close()
    return path
