"""voxslab.ndimage inside dask, on worker processes that each have several threads."""

import os

import numpy as np
import pytest
import voxslab as vx
from harness import slow
from numpy.testing import assert_array_equal
from scipy import ndimage
from voxslab import ndimage as ndi

dask_array, distributed = map(pytest.importorskip, ["dask.array", "distributed"])

STACK = np.random.default_rng(0).integers(0, 1000, (30, 32, 48)).astype(np.uint16)


@pytest.fixture(scope="module")
def client():
    vx.devices()  # The workers must start although this process has used the driver.
    # Even without a dashboard each serves HTTP, which a LocalCluster's workers do on every address.
    local = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    scheduler = {"cls": distributed.Scheduler, "options": local}
    worker = {"cls": distributed.Nanny, "options": {"nthreads": 3, **local}}
    with (
        distributed.SpecCluster({0: worker, 1: worker}, scheduler) as cluster,
        distributed.Client(cluster) as client,
    ):
        client.wait_for_workers(2)
        yield client


@slow
def test_blocks_give_the_values_of_the_whole(client):
    blocks = dask_array.from_array(STACK, (10, 16, 16))
    # Without a dtype, dask first calls the function on tiny and empty arrays.
    lazy = blocks.map_overlap(ndi.median_filter, 1, boundary="reflect", size=3)
    assert lazy.dtype == STACK.dtype
    assert_array_equal(lazy.compute(), ndimage.median_filter(STACK, 3), strict=True)


def test_the_workers_do_the_work(client):
    def launches():
        return os.getpid(), vx.current_context().counts["launches"]

    before = dict(client.run(launches).values())
    blocks = dask_array.from_array(STACK, (10, 16, 16))
    lazy = blocks.map_overlap(ndi.median_filter, 1, boundary="reflect", size=3)
    assert_array_equal(vx.filter(lazy, "type:uint16"), ndimage.median_filter(STACK, 3))
    after = dict(client.run(launches).values())
    assert len(after) == 2 and os.getpid() not in after
    assert sum(after.values()) - sum(before.values()) >= blocks.npartitions


@slow
def test_a_workers_error_keeps_its_type(client):
    with pytest.raises(vx.NotFoundError, match="blur"):
        client.submit(vx.filter, STACK, "blur:2").result()
