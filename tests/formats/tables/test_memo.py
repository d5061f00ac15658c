import gc
import weakref

import numpy as np

from wayshift.formats.tables.memo import once_for_each
from wayshift.network.ids import Ids


def test_a_result_is_shared_while_its_argument_lives_and_then_freed():
    doubled = once_for_each(lambda ids: 2 * ids.values)
    ids, others = Ids(np.arange(3)), Ids(np.arange(4))
    result = weakref.ref(doubled(ids))
    assert doubled(ids) is result() and doubled(others).tolist() == [0, 2, 4, 6]
    del ids
    gc.collect()
    assert result() is None
