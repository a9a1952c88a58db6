import importlib
import os
import pkgutil
import platform
import sys

import benchmarks

print(f"{platform.platform()}, Python {platform.python_version()}, {os.cpu_count()} cores")
names = [module.name for module in pkgutil.iter_modules(benchmarks.__path__)]
for name in sys.argv[1:] or [name for name in names if not name.startswith("_")]:
    module = importlib.import_module(f"benchmarks.{name}")
    if hasattr(module, "run"):
        print(f"\n## {name}: {module.__doc__.splitlines()[0]} (load {os.getloadavg()[0]:.1f})")
        module.run()
