# shellcheck shell=bash
need pwsh
