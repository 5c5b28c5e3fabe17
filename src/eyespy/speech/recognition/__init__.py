"""What was said."""

import os

# torch reads these as it loads, which is after this.
# It compiles code for each shape of a 16-bit product, and would keep 1,024 of them, in 250 MB.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "32")
os.environ.setdefault("LRU_CACHE_CAPACITY", "32")
# Its idle threads would spin a hundred times as long, on cores that other work needs.
os.environ.setdefault("GOMP_SPINCOUNT", "3000")
