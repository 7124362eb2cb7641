"""The published algorithms in plain Python: for reading beside the papers, and for checking the fast ones.

They give the same answers as `mine`, `mine_patterns` and `Maintainer`, and share no search code with them.
Each takes an `on_candidate` function, which it calls once for every candidate that it examines, with the
number of results that it holds. An exception raised there ends the search.

>>> rr.reference.gsp([["a", "b"], ["a", "c", "b"]], 2)
{('a', 'b'): 2, ('a',): 2, ('b',): 2}
"""

from recrules.reference.gsp import gsp
from recrules.reference.lkl08 import lkl08
from recrules.reference.ma_d import ma_d

__all__ = ["gsp", "lkl08", "ma_d"]
