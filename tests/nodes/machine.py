#!/usr/bin/env python3
"""Writes hwloc's XML of a large node to the file that it is given.

It has two sockets, each of four NUMA nodes, each of four cores. Core c has the hardware threads c
and c + 32. The GPUs on buses 1 to 4 hang from the NUMA nodes 7, 1, 5 and 3.
"""

import sys
from pathlib import Path

BUS_OF_NODE = {7: 1, 1: 2, 5: 3, 3: 4}


def mask(bits):
    number = sum(1 << bit for bit in bits)
    return f"0x{number >> 32:08x},0x{number & 0xFFFFFFFF:08x}"


def part(kind, index, cpus, inside="", more=""):
    cpuset, nodeset = mask(cpus), mask({cpu % 32 // 4 for cpu in cpus})
    return (
        f'<object type="{kind}" os_index="{index}" cpuset="{cpuset}" complete_cpuset="{cpuset}" '
        f'nodeset="{nodeset}" complete_nodeset="{nodeset}"{more}>\n{inside}</object>\n'
    )


def cpus_of(first, count):
    return [core + thread for core in range(first, first + count) for thread in (0, 32)]


def core(index):
    cpus = cpus_of(index, 1)
    return part("Core", index, cpus, "".join(part("PU", cpu, [cpu]) for cpu in cpus))


def gpu(bus):
    return (
        f'<object type="Bridge" bridge_type="0-1" depth="0" '
        f'bridge_pci="0000:[{bus:02x}-{bus:02x}]">\n'
        f'<object type="PCIDev" pci_busid="0000:{bus:02x}:00.0" '
        'pci_type="0302 [10de:20b0] [10de:134f] a1"/>\n</object>\n'
    )


def node(index):
    cpus = cpus_of(4 * index, 4)
    inside = part("NUMANode", index, cpus, more=f' local_memory="{8 << 30}"')
    inside += "".join(core(4 * index + each) for each in range(4))
    inside += gpu(BUS_OF_NODE[index]) if index in BUS_OF_NODE else ""
    return part("Group", index, cpus, inside)


def socket(index):
    nodes = "".join(node(4 * index + each) for each in range(4))
    return part("Package", index, cpus_of(16 * index, 16), nodes)


Path(sys.argv[1]).write_text(
    '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE topology SYSTEM "hwloc2.dtd">\n'
    '<topology version="2.0">\n'
    + part("Machine", 0, cpus_of(0, 32), socket(0) + socket(1))
    + "</topology>\n"
)
