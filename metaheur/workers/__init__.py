"""Where evaluations run: here, in threads, in processes, on an executor or on Dask."""
