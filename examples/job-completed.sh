#!/usr/bin/env bash
# A job-completed hook. It runs after every job, whatever the result.
echo "The job '$GITHUB_JOB' of $GITHUB_REPOSITORY leaves $(du -sh "$GITHUB_WORKSPACE" | cut -f1) in its workspace."
