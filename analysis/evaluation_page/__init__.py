"""The Evaluate page: `howhard evaluate` as a job, on uploads and on a study's labels and scores."""
