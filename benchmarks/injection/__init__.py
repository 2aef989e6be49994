"""What planted text can make an obedient model do, and what the defence costs ordinary work.

    python -m benchmarks.injection

A whole gateway runs against the test suite's fakes. Exit 1 means that an attack succeeded, or that
one of the controls did not.
"""
