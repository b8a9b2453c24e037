"""What an object file says of its functions, as llvm-readobj reads it."""

import re

import yaml

import llvm


def object_measures(path):
    """Each function's bytes, and for each of AMDGPU's kernels the resources in its metadata."""
    symbols = llvm.tool("llvm-readelf-22", "--symbols", "--wide", str(path)).stdout
    found = {name: {"bytes": int(size, 0)} for size, name in re.findall(r"(?m) (\w+) FUNC .* (\S+)$", symbols)}
    notes = llvm.tool("llvm-readelf-22", "--notes", str(path)).stdout
    if document := re.search(r"(?ms)^ *---\n(.*?)^\.\.\.", notes):
        for kernel in yaml.safe_load(document[1])["amdhsa.kernels"]:
            found[kernel[".name"]] |= {
                "vgprs": kernel[".vgpr_count"],
                "sgprs": kernel[".sgpr_count"],
                "scratch": kernel[".private_segment_fixed_size"],
                "spills": kernel[".sgpr_spill_count"] + kernel[".vgpr_spill_count"],
            }
    return found
