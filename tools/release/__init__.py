"""`make dist`: the source distribution and the wheels, built and checked on one x86 machine."""
