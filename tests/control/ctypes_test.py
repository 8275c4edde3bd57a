"""Steers the driver from Python, with ctypes alone: ctypes_test.py LIBCONTROL LIBOPENCL"""

import ctypes as c
import sys


class Finding(c.Structure):
    _fields_ = [(name, c.c_char_p) for name in ("kind", "object", "call", "message")] + [
        ("count", c.c_uint64),
        ("is_error", c.c_int),
        ("party_count", c.c_size_t),
        ("parties", c.c_void_p),
    ]


class Findings(c.Structure):
    _fields_ = [("count", c.c_size_t), ("items", c.POINTER(Finding))]


AT_END = 1
DEVICE_TYPE_GPU = c.c_uint64(4)

mock = c.CDLL(sys.argv[1])
assert mock.mockdriver_install() == 0
assert mock.mockdriver_reset(b"timing = 'manual'") == 0

cl = c.CDLL(sys.argv[2])
cl.clCreateContextFromType.restype = c.c_void_p
assert cl.clCreateContextFromType(None, DEVICE_TYPE_GPU, None, None, None)

findings = c.POINTER(Findings)()
assert mock.mockdriver_findings(AT_END, c.byref(findings)) == 0
found = [(f.kind, f.object, f.count, f.is_error) for f in findings[0].items[: findings[0].count]]
mock.mockdriver_free(findings)
assert found == [(b"leak", b"cl_context", 1, 1)], found
